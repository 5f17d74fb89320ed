import type { Area } from '../definition.ts';

export const NOT_THE_SANDBOX: Area = {
  name: 'Not the sandbox',
  causes: [
    {
      id: 'volume-failure',
      title: 'A volume cannot be attached or mounted',
      explanation:
        'The pod waits for a volume, and kubelet creates the sandbox only after all volumes are mounted. The network is not involved.',
      scope: 'pod',
      severity: 'warning',
      details: ['volume'],
      rules: {
        subject: [
          /\b(?:mount|attach|unmount|detach|map)volume\.\w{1,30} (?:initialization )?failed(?: for | ?:| with |$)|multi-attach error|failed to attach volume/,
          /unable to (?:attach or )?mount volumes|unmounted volumes=|timeout expired waiting for volumes|\bfailed(?:mount|attachvolume|mapvolume) /,
        ],
        text: [/mount failed: exit status \d|mounting command: /],
      },
    },
    {
      id: 'image-pull-failure',
      title: 'A container image cannot be pulled',
      explanation:
        "The sandbox is fine, but one of the pod's own images cannot be pulled. The pod network is not involved: the node pulls images over its own.",
      scope: 'pod',
      severity: 'warning',
      details: ['image'],
      rules: {
        subject: [
          {
            pattern:
              /errimage(?:never)?pull:|imagepullbackoff:|error: (?:errimage(?:never)?pull|imagepullbackoff|invalidimagename)|invalidimagename:|imageinspecterror:/,
            stages: ['container'],
          },
          {
            pattern:
              /failed to pull image|back-off pulling image|pullimage (?:\S{1,300} )?(?:from image service )?failed|is not present with pull policy of never|failed to (?:apply default image tag|inspect image|pull and unpack image)/,
            unless: /\/pause[\w-]{0,10}[:@]/,
            stages: ['container'],
          },
        ],
        generic: [
          { pattern: /(?<![\w.-])(?:errimage(?:never)?pull|imagepullbackoff)(?![\w-])/, stages: ['container'] },
        ],
      },
    },
  ],
};
