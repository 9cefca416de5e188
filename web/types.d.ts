// JSDoc types for the members of API objects that the dashboard reads. /api/v1/openapi.json describes all members.

type Axes = Record<string, string>;
type Counts = Record<string, number>;
type List<T> = { items: T[]; next: string | null };

interface Project {
  name: string;
  url: string;
  recipe: string | null;
  recipe_file: string;
  public: boolean;
  auto_bisect: boolean;
  default_branch: string | null;
  default_branch_is_set: boolean;
  stored_credentials: string[];
  forge: Forge | null;
}

interface Forge {
  type: string;
  api_url: string | null;
  repo: string | null;
  context: string;
  comments: boolean;
  poll: number;
  branches: string[] | null;
  tags: string[] | null;
  has_secret: boolean;
  has_token: boolean;
  hook: string;
  hook_url?: string;
}

interface Delivery {
  id: number;
  via: string;
  event: string | null;
  ref: string | null;
  commit: string | null;
  title: string | null;
  result: "started" | "ignored" | "duplicate" | "failed" | "refused";
  reason: string | null;
  build: number | null;
  received_at: string;
}

interface Message {
  listener: number | null;
  changed_at: string;
  id: number;
  state: string;
  commit: string | null;
  kind: string;
  error: string | null;
}

interface Token {
  name: string;
  scope: "read" | "trigger" | "admin";
  project: string | null;
  created_at: string;
}

interface Timed {
  started_at: string | null;
  finished_at: string | null;
}

/** A skipped one has only a state, a reason and no failures. */
interface Publication extends Timed {
  id: number;
  state: string;
  reason: string | null;
  axes: Axes;
  failures: Failure[];
}

interface PullRequest {
  number: number;
  title: string | null;
  author: string | null;
  url: string | null;
  diff_url: string | null;
}

interface Build extends Timed {
  pull_request: PullRequest | null;
  publish?: Publication;
  fetching?: number[];
  id: number;
  project: string;
  ref: string | null;
  commit: string | null;
  tier: string | null;
  approved_by: string | null;
  state: string;
  reason: string | null;
  source: { ref: string | null; subject: string; author: string } | null;
  created_at: string;
  purpose: string;
  rerun_of: number | null;
  carried_from: number | null;
  bisect: number | null;
  counts: Counts;
  /** Absent in a list of builds. */
  cells: Cell[];
  causes: Cause[];
}

interface Cell extends Timed {
  id: number;
  build: number;
  axes: Axes;
  state: string;
  reason: string | null;
  evidence: string | null;
  allow_failure: boolean;
  peak_memory: number;
  cache: { hits: number; misses: number; uncacheable: number };
  kernel_counts: KernelCounts;
  reused_from: { build: number; cell: number } | null;
  steps: {
    name: string;
    state: string;
    reason: string | null;
    duration_ms: number;
    line: number;
    reused_from?: { build: number; cell: number };
  }[];
  failures: Failure[];
  tests: TestResult[];
  cards: { model: string; driver: string }[];
  benchmarks?: BenchmarkRun;
  artifacts: { path: string; sha256: string; size: number; expired?: boolean }[];
  architectures: { sm: string; state: string; evidence: string | null }[];
}

interface TestResult {
  step: string;
  name: string;
  state: string;
  flaky: boolean;
  unconfirmed?: true;
  duration_ms: number;
  tries: { state: string; message: string | null; observed: number | null; limit: number | null }[];
}

interface KernelCounts {
  built: number;
  ran: number;
  not_run: number;
  incomplete: boolean;
}

interface Kernel {
  name: string;
  source: string;
  sm: string;
  registers: number | null;
  spills: number | null;
  stack: number | null;
  shared: number | null;
  code_size: number | null;
  block_size: number | null;
  code_hash: string | null;
  launches: number | null;
}

interface Manifest {
  recipe: string;
  lock: { hosts?: Record<string, Record<string, { version?: string; source: string }>> } | null;
  environment: Record<string, string>;
  host_tools: Record<string, string> | null;
  compiles: { source: string; code: string[]; ptx: string[]; peak_memory: number; cpu_ms?: number }[];
}

interface Failure {
  signature: string;
  category: string;
  line: number;
  text: string;
  hint: string | null;
  test: string | null;
}

interface Located extends Omit<Failure, "line"> {
  cells: number[];
  where: Record<string, string[]> | null;
  summary: string;
}

interface Cause extends Located {
  line: number;
  new: boolean | null;
  since: string | null;
  regression: number | null;
  muted: boolean;
}

interface FigureChange extends Pick<Located, "where" | "summary"> {
  subject: string;
  metric: string;
  text: string;
  regressed: boolean;
  family: string;
  count: number;
  example: string;
  source: string | null;
  /** Only the time of a benchmark has one. */
  cell?: number;
}

/** Times are in seconds, and changes are fractions. */
interface BenchmarkResult {
  name: string;
  verdict: string;
  text: string;
  message: string | null;
  base: number | null;
  head: number | null;
  change: number | null;
  low: number | null;
  high: number | null;
  base_samples?: (number | null)[];
  head_samples?: (number | null)[];
}

type CardClocks = { sm: number | null };

interface BenchmarkRun {
  state: string;
  reason: string | null;
  text: string;
  base_commit: string | null;
  card: { uuid: string | null; model: string; driver: string } | null;
  card_ms: number;
  threshold: number;
  pairs: number;
  rounds: { base_clocks: CardClocks; head_clocks: CardClocks; discarded: string | null }[];
  counts: Counts;
  results: BenchmarkResult[];
}

type CellBenchmark = BenchmarkResult & { cell: number; axes: Axes; card: BenchmarkRun["card"] };
type BenchmarkTrend = { build: number; commit: string; subject: string | null; results: CellBenchmark[] };

type Changes = { changes: FigureChange[]; changes_left_out: number };
type CellKernel = Omit<Kernel, "launches"> & { cell: number; axes: Axes; occupancy: number | null };
type KernelTrend = { build: number; commit: string; subject: string | null; kernels: CellKernel[] };

/** Only a performance regression has its changes and `accepted_by`. */
interface Regression extends Located, Changes {
  id: number;
  kind: string;
  accepted_by: string | null;
  project: string;
  branch: string;
  state: string;
  trigger: string;
  first_bad: string;
  first_bad_build: number;
  subject: string | null;
  author: string | null;
  suspects: number;
  first_bad_cell: number;
  differences: Difference[];
  episodes: {
    last_good: string;
    first_bad: string;
    fixed_in: string | null;
    first_build: number;
    last_build: number;
  }[];
  bisect: number | null;
  muted: boolean;
  opened_at: string;
  closed_at: string | null;
}

type Difference = { input: string; from: unknown; to: unknown };
type Contrast = { cell: number; build: number; axes: Axes; differences: Difference[] };

interface Comparison
  extends Record<"new" | "fixed" | "still_failing" | "uncompared" | "unconfirmed", Located[]>, Changes {
  benchmarks: { cell: number; axes: Axes; in_changes: boolean; run: BenchmarkRun }[];
  machine_code: string;
  head: number;
  base: number | null;
  base_commit: string | null;
  incomplete: string | null;
  cells_compared: number;
  cells_without_base: number;
}

interface Bisect {
  kind: string;
  project: string;
  regression: number | null;
  signature: string;
  axis: string | null;
  axes: Axes;
  state: string;
  summary: string | null;
  suspects: string[];
  probes: { value: string; build: number; verdict: string | null }[];
  created_at: string;
}

interface Sighting {
  project: string;
  build: number;
  ref: string | null;
  commit: string | null;
  text: string;
  cell: number;
  line: number;
  cells: number;
  seen_at: string;
}

interface Note {
  project: string;
  note: string | null;
  issue: string | null;
  muted_until: string | null;
  muted: boolean;
}

interface Signature extends Omit<Failure, "line" | "test"> {
  builds: number;
  projects: string[];
  first_seen: string;
  last_seen: string;
  notes: Note[];
  regressions: Regression[];
}

interface BranchStatus {
  state: string | null;
  commit: string | null;
  build: number | null;
}

interface Support {
  status: BranchStatus;
  ref: string;
  commit: string;
  build: number;
  entries: (Record<"cuda" | "compiler" | "cpu" | "sm" | "status", string> & {
    cell: number;
    device?: string;
    commit: string;
    earlier: boolean;
  })[];
}

interface Trend {
  id: number;
  commit: string;
  subject: string | null;
  build_ms: number | null;
  peak_memory: number | null;
}

interface Test {
  id: number;
  step: string;
  name: string;
  state: string | null;
  build: number | null;
  cells: number;
  cells_failing: number;
  runs: number;
  failed: number;
  flaky: number;
  flaky_rate: number;
  duration_ms: number;
}

interface TestRun extends Omit<TestResult, "step" | "name"> {
  build: number;
  cell: number;
  commit: string;
  axes: Axes;
  finished_at: string;
}

interface Toolchain {
  fallback: boolean;
  name: string;
  version: string | null;
  cpus: string[];
  source: string;
  root: string | null;
  problem: string | null;
  /** Only a toolkit has these. */
  archs?: string[];
  components?: string[];
  newest_gcc?: number;
  newest_clang?: number;
}

interface Card {
  uuid: string;
  model: string;
  sm: string | null;
  memory: number;
  state: string;
  health: { fault: string | null; temperature: number | null };
  quarantine: { reason: string } | null;
  lease: { cell: number | null; since: string } | null;
  process: { pid: number; name: string | null } | null;
}

/** The data of a server-sent event. */
type Change = { kind: string; build: number | null; subject: number };

// What pages are made of.

type Child = Node | string | number | false | null | undefined | Child[];
type Query = Record<string, string | number | null | undefined>;

/** One visit to a page. Its module draws it again whenever the query or the daemon's data changes. */
interface View {
  /** What the star in the page's path stands for. */
  id: string;
  query: URLSearchParams;
  title: string;
  /** Whether the page shows something that is still queued or running. */
  busy: boolean;
  /** Whether a change could alter the page. */
  follows: (change: Change) => boolean;
  /** What the page holds that neither its URL nor the daemon has, such as the explanation of a pasted log. */
  memory: Record<string, any>;
}
