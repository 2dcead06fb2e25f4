from tests.host.conftest import bare_rig, built_runtime, plugin, rig, run_folder, wheelhouse

__all__ = ["bare_rig", "built_runtime", "plugin", "rig", "run_folder", "wheelhouse"]
