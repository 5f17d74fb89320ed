import fc from 'fast-check';

// Property tests run the same cases every time; FC_SEED tries others.
fc.configureGlobal({ seed: Number(process.env.FC_SEED ?? 20261225) });
