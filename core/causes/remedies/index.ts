import type { CauseId } from '../../model/cause.ts';
import type { UserRules } from '../../rules/types.ts';
import type { StepTemplate } from '../definition.ts';
import { ADDRESSES } from './addresses.ts';
import { CNI_CONFIG } from './cni-config.ts';
import { CNI_PLUGIN } from './cni-plugin.ts';
import { CONTROL_PLANE } from './control-plane.ts';
import { DEVICES } from './devices.ts';
import { HOST_NETWORK } from './host-network.ts';
import { HOST } from './host.ts';
import { BLIND_SPOTS, NOT_THE_SANDBOX, POD } from './pod.ts';
import { RUNTIME } from './runtime.ts';
import { FIND_OUT_MORE } from './steps.ts';

const AREAS = [
  CNI_CONFIG,
  CNI_PLUGIN,
  CONTROL_PLANE,
  ADDRESSES,
  DEVICES,
  HOST_NETWORK,
  RUNTIME,
  HOST,
  POD,
  NOT_THE_SANDBOX,
  BLIND_SPOTS,
];

export const REMEDIES = new Map<string, StepTemplate[]>(AREAS.flatMap((area) => Object.entries(area)));

/** The user's steps, then ours. A cause with neither gets the steps for finding out more. */
export function remedyTemplates(cause: CauseId, userRules?: UserRules): StepTemplate[] {
  const steps = [...(userRules?.remedies.get(cause) ?? []), ...(REMEDIES.get(cause) ?? [])];
  return steps.length > 0 ? steps : FIND_OUT_MORE;
}
