// stats(): what every agent has published about itself. It asks none of them, so one that is stuck still shows.

function stats() {
  const native = binding('stats');
  const agents = native
    .agents()
    .map(([id, kind, name, url, { uptime, cpu, idle, lag, messages, requests, ...heap }]) => ({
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
