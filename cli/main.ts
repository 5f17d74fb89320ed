#!/usr/bin/env node
void import('./program.ts').then(({ runProgram }) => runProgram(process.argv));
