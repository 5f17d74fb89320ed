/** kubectl runs a plugin by the name of its file. */
export function programName(script: string = process.argv[1] ?? ''): string {
  return /(^|[\\/])kubectl(_complete)?-[^\\/]*$/.test(script) ? 'kubectl cniwatch' : 'cniwatch';
}
