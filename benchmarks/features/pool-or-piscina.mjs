// heddle's Pool, against Piscina on each peer.
import { compareWith } from './fixtures/pool-workload.mjs';

await compareWith('piscina');
