package history

// Comparison sets a result beside those of earlier nights.
type Comparison struct {
	// Nights are the earlier ones, the oldest first.
	Nights   []Night  `json:"nights"`
	Findings []Change `json:"findings"`
}

// Night is what a comparison keeps of a result.
type Night struct {
	Started string `json:"started,omitempty"`
	Commit  string `json:"commit,omitempty"`
	Version string `json:"version,omitempty"`
	// Versions are those of the servers and libraries.
	Versions []string `json:"versions,omitempty"`
	Verdict  Verdict  `json:"verdict"`
	Trials   int      `json:"trials"`
	// Judged counts, by scenario, the trials that passed or had a violation. An exploration counts as one.
	Judged   map[string]int `json:"judged"`
	Findings []NightFinding `json:"findings,omitempty"`
}

// NightFinding is a finding, and in how many trials of each scenario a night saw it.
type NightFinding struct {
	Identity
	Seen map[string]int `json:"seen"`
	// WasNew is set if it was new on that night or an earlier one, which may be no longer kept.
	WasNew bool `json:"was_new,omitempty"`
}

// Identity is what the violations of one bug have in common.
type Identity struct {
	Property string `json:"property"`
	Blame    string `json:"blame"`
	// Program is what the blamed node ran, without the folders that differ between machines.
	Program string `json:"program"`
	Cause   string `json:"cause"`
	Pattern string `json:"pattern,omitempty"`
}

// Change says what has become of a finding.
type Change struct {
	ID string `json:"id"`
	Identity
	Status Status `json:"status"`
	// WasNew is set if one of the Nights has it so. To expect its property then does not excuse it.
	WasNew bool `json:"was_new,omitempty"`
	// Rates has one entry for each of the Nights, and a last one for this result.
	Rates []Rate `json:"rates"`
	// Against is the place in Nights of the last that tried the finding's scenarios, or else of the last of all.
	Against int `json:"against"`
	// Explored is set if only exploring has shown it, which gives no rate.
	Explored bool `json:"explored,omitempty"`
	// Chance is how often luck alone would make this result differ as much from that night.
	// Moved is set if that is too seldom to believe, and Rose if the difference is upwards.
	Chance float64 `json:"chance"`
	Moved  bool    `json:"moved,omitempty"`
	Rose   bool    `json:"rose,omitempty"`
}

// Rate says in how many trials a finding was Seen, Of those that could have shown it.
type Rate struct {
	Seen int `json:"seen"`
	Of   int `json:"of"`
}

// Status is how a finding stands against a baseline.
type Status string

// The statuses, in the order in which reports give them.
const (
	New        Status = "new"
	StillThere Status = "still there"
	Gone       Status = "gone"
	// NotTried: no trial was judged that could have shown it.
	NotTried Status = "not tried"
)
