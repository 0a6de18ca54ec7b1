// What the HTTP API sends, as far as the page reads it. docs/api.md describes each field.

interface Project {
  name: string;
  root: string;
}

interface Workflow {
  id: string;
  name: string | null;
  description: string | null;
  source: string | null;
  input: { mode: "required" | "optional" | "none"; label: string | null; description: string | null };
  default_budget: number | null;
  error: string | null;
}

interface Cost {
  cost_usd: number;
  cost_estimated: boolean;
}

interface Run extends Cost {
  run_id: string;
  workflow_id: string;
  status: string;
  current_state: string | null;
  result: string | null;
  reason: string | null;
  alive: boolean;
  resumable: boolean;
  steps: number;
  records: number;
  started_at: string;
  elapsed_seconds: number;
  agents: { id: string; state: string; status: string }[];
  gates: (GateFacts & { id: string })[];
  saved_files?: string | null;
}

interface Step extends Cost {
  step: number;
  agent_id: string;
  state: string;
  input: string | null;
  prompt: string | null;
  output: string | null;
  errors: string[];
  gates: { question: string; answer: string | null }[];
  started_at: string;
  ended_at: string | null;
}

interface Graph {
  name: string;
  svg: string | null;
  path: { from: string; to: string; times: number }[];
  agents: { id: string; state: string }[];
}

interface GateFacts {
  agent_id: string;
  state: string;
  kind: "state" | "ask" | "permission" | "questions";
  prompt: string;
  created_at: string;
  timeout_at: string | null;
}

interface GateId {
  run_id: string;
  ask_id: string;
}

interface InboxEntry extends GateId, GateFacts {
  workflow_id: string;
}

interface OpenGate extends InboxEntry {
  open: true;
  text: string;
  html: string;
  draft: string | null;
  takes: { reply: boolean; empty: boolean; commands: string[] };
  changes: string;
  request?: { tool?: string; detail?: string; scope?: string; questions?: Question[] } | null;
  uploads?: Uploads | null;
}

interface ClosedGate extends GateId {
  open: false;
  outcome: "answered" | "timed_out" | "withdrawn";
  channel: "file" | "terminal" | "command" | "web" | null;
  reply: string | null;
}

interface Question {
  text: string;
  multiple: boolean;
  options: { label: string; description: string }[];
}

interface Uploads {
  slots: { name: string; mime: string[] }[];
  bucket: boolean;
  mime: string[];
  max_count: number | null;
  max_size: number | null;
  max_total_size: number | null;
}

interface GateFile {
  name: string;
  size: number;
  content_type: string;
  role: "display" | "upload";
}

interface Feature {
  id: string;
  name: string;
  emoji: string | null;
  status: string | null;
  error: string | null;
  ledger: Ledger | null;
  ledger_error: string | null;
  verbs: string[];
  artifacts: { kind: string; path: string }[];
  run_id: string | null;
  busy: boolean;
}

interface Ledger {
  lifecycle: string;
  phase: string;
  completed: number;
  total: number;
  current_task: string | null;
  error: { task: string | null; attempt: number; message: string } | null;
  pr_url: string | null;
}

interface Artifact {
  path: string;
  text: string;
  html: string;
  editable: boolean;
}

interface Task {
  id: string;
  description: string;
  assignee: string;
  status: string;
  note: string | null;
  ready: boolean;
  waits_for: string[];
}

interface Board {
  feature: string;
  tasks: Task[];
  agents: { name: string; unread: number; state: string | null }[];
  unanswered: string[];
  warnings: string[];
}

type Connection = "live" | "lost" | "stale";

/** The events of `/events`, and the page's own. */
type Change =
  | { type: "sync" | "features" | "team" | "inbox" }
  | { type: "run"; run: Run }
  | { type: "removed"; run_id: string }
  | { type: "connection"; state: Connection };

/** The events of a run's `/output` that the page shows. */
type Said = { agent?: string } & (
  | { type: "output"; kind: string; text: string }
  | { type: "entered"; state: string }
  | { type: "printed" | "said"; text: string }
  | { type: "failed"; message: string }
  | { type: "rejected"; reason: string }
  | { type: "gate_opened" | "gate_timed_out" | "resumed" }
  | { type: "closed"; error?: string }
  | { type: "gate_answered"; channel: string }
  | { type: "ended"; status: string; reason?: string }
);

interface Window {
  /** By path: the requests of early.js, each until it is used. */
  askedEarly: Map<string, Promise<Response>>;
}
