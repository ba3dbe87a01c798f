// What the methods that the page uses give. `rpc.discover` lists their parameters.

export type Value = null | boolean | number | string | Value[] | { [key: string]: Value };

/** Something whose changes can be followed. */
export interface Target {
  entity?: string;
  component?: string;
  relation?: string;
  resource?: string;
  path?: string;
}

export interface Status {
  program: string | null;
  version: number;
  frame: number;
  paused: boolean;
  rewinds: number;
  history: { first: number; last: number; bytes: number; budget: number } | null;
  note: string | null;
  error?: string | null;
}

export interface TypeInfo {
  name: string;
  role: "component" | "resource" | "event" | "relation";
  saved: boolean;
  rewound: boolean;
}

export interface Row {
  entity: string;
  name: string | null;
  types: string[];
  disabled: string[];
  dormant: boolean;
  children: number;
  components: Record<string, Value>;
}

export interface Rows {
  total: number;
  rows: Row[];
}

export interface Links {
  relation: string;
  direction: "in" | "out";
  total: number;
  ends: { entity: string; name: string | null; data: Value }[];
}

export interface EntityReport {
  entity: string;
  name: string | null;
  alive: boolean;
  dormant: boolean;
  view: boolean;
  components: { name: string; enabled: boolean; value?: Value }[];
  links: Links[];
}

export interface Writer {
  kind: "system" | "commands" | "observer" | "upkeep" | "outside" | "inspector";
  name: string | null;
  step: number;
}

export interface Blame {
  frame: number;
  total: number;
  changes: (Writer & { change: string; before?: Value; after?: Value })[];
  exact: boolean;
  note: string | null;
}

export interface Series {
  frames: number[];
  values: (number | null)[];
}

export interface Graph {
  nodes: { name: string; schedule: number; reads: string[]; writes: string[] }[];
  edges: { from: number; to: number; causes: string[]; data: boolean }[];
}

export interface Profile {
  frame: number;
  took: number;
  critical: number;
  systems: {
    name: string;
    running: number;
    skipped: number;
    critical: boolean;
    runs: { worker: number | null; start: number; running: number }[];
  }[];
}

export interface Difference {
  kind: "entity" | "component" | "link" | "resource";
  change: string;
  entity: string | null;
  entity_name: string | null;
  name: string;
  target: string | null;
  fields: { path: string; before: Value; after: Value }[];
  value?: Value;
}

export interface Desync {
  message: string;
  frame: number;
  entity: string | null;
  name: string | null;
  path: string;
  values: [Value, Value];
  system: string | null;
  inputs: string[];
  start_missing: boolean;
}

export interface Results {
  "world.query": Rows;
  "world.list_children": Rows;
  "world.get_entity": EntityReport;
  "world.list_types": TypeInfo[];
  "world.list_resources": { name: string; state: boolean; value?: Value; read_only?: boolean }[];
  "world.list_events": { name: string; events: { number: number; frame: number | null; value?: Value }[] }[];
  "world.list_storages": { name: string; count: number; disabled: number; bytes: number | null; fullness: number }[];
  "world.mutate_components": null;
  "world.insert_components": null;
  "world.remove_components": null;
  "world.spawn_entity": { entity: string };
  "world.despawn_entity": null;
  "world.mutate_resources": null;
  "schedule.graph": Graph;
  "schedule.profile": Profile;
  "time.status": Status;
  "time.watch": Status;
  "time.pause": Status;
  "time.resume": Status;
  "time.step": Status;
  "time.rewind": Status;
  "time.list_steps": (Writer & { calls: number })[];
  "history.who_changed": Blame;
  "history.previous_change": { frame: number | null };
  "history.plot": Series;
  "history.frame_times": Series;
  "history.compare": { total: number; counts: Record<string, number>; differences: Difference[] };
  "recording.download": { from: number; to: number; data: string };
  "recording.upload": { bytes: number };
  "recording.open": Status;
  "recording.first_difference": Desync | null;
}
