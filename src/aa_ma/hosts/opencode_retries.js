// A plugin for `opencode run`, which otherwise waits out a usage limit without a word.
export const Retries = async () => ({
  event: async ({ event }) => {
    const status = event.properties?.status
    if (event.type === "session.status" && status?.type === "retry") {
      process.stdout.write(JSON.stringify({ type: "retry", next: status.next }) + "\n")
    }
  },
})
