/**
 * Past its start, an input is searched for these before it is split into lines. Each is a short piece of what the
 * readers look for; fewer and rarer letters make the search faster.
 */
export const HINT =
  /PodSand|ndbox for pod"|ndbox"|ndbox:|etwork|Error (?:syn|while|load|valid)|Failed[ A-Z]|cni conf|runtime [ns]|pod synch|Allocate f|Warning|Normal|[Kk]ubelet(?: v|")|Version: v|NodeReady|became ready|Ran pod|k to Pending|Creating|Terminating|\nName:|\nNAME|\n[{[]\n|apiVersion|"metadata"/;

/** Worth finding only once some pod has failed. */
export const POD_STARTED = /Observed pod startup duration/;
