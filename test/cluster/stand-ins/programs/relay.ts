// Passes each connection on to another address: `relay '[LISTEN, TARGET]'`. Prints where it listens.
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const [listen, target] = JSON.parse(process.argv[2]);
const server = createServer({ noDelay: true }, (socket) =>
  pipeline(socket, connect({ ...target, noDelay: true }), socket, () => {}),
);
server.listen(listen, () => console.log(JSON.stringify(server.address())));
