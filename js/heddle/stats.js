// stats(): what every agent has published about itself. It asks none of them, so one that is stuck still shows.

function stats() {
  const native = binding('stats');
  const agents = native
    .listAgents()
    .map(({ id, kind, name, url, uptime, cpu, heap, idle, lag, messages, requests }) => ({
      id,
      kind: kind || 'starting',
      name,
      url,
      uptime,
      cpu,
      heap,
      loop: { utilization: 1 - idle / uptime, idle, lag },
      queues: { messages, io: requests },
    }));
  return {
    agents,
    io: { backlog: native.ioBacklog() },
    messages: { serialized: native.serializedMessages() },
    isolates: { reused: native.reusedIsolates() },
  };
}

module.exports = { stats };
