/** kubectl runs a plugin by the name of its file. */
export function programName(script: string = process.argv[1] ?? ''): string {
  return /(^|[\\/])kubectl-[^\\/]*$/.test(script) ? 'kubectl cniwatch' : 'cniwatch';
}

/** kubectl completes a plugin's words by running `kubectl_complete-PLUGIN`. */
export function isKubectlCompletion(script: string): boolean {
  return /(^|[\\/])kubectl_complete-[^\\/]*$/.test(script);
}
