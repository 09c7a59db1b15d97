// The expected results are those of k6 1.2.3.
import { compare } from './fixtures/network/compare.mjs';

await compare('sockets');
