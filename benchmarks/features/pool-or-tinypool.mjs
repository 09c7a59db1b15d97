// heddle's Pool, against Tinypool on each peer.
import { compareWith } from './fixtures/pool-workload.mjs';

await compareWith('tinypool');
