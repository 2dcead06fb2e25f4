from aa_ma.cli.main import main

raise SystemExit(main())
