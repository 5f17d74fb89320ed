import type { Incident, Member, NodeActivity } from './incident.ts';

/** What correlation hands to a store and takes back after a restart. A store keeps `saved` as opaque JSON. */

export interface IncidentRecord {
  id: string;
  /** When set, this id is only another name for that incident, and is never listed. */
  mergedInto: string | null;
  incident: Incident;
  activity: NodeActivity[];
  saved: unknown;
}

export interface MemberRecord {
  /** Unique in the store. A record with the same key replaces it, also when `incidentId` has changed. */
  key: string;
  incidentId: string;
  member: Member;
  saved: unknown;
}

export interface Changes {
  incidents: IncidentRecord[];
  members: MemberRecord[];
  removedMembers: string[];
}

/** Incidents that are open or recent enough to reopen, those merged into them, and their members. */
export interface Snapshot {
  incidents: IncidentRecord[];
  members: MemberRecord[];
}
