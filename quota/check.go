package quota

// Verdict is the short answer to "why is this job not running?".
type Verdict string

// The verdicts.
const (
	Running Verdict = "running" // placed on a machine
	Waiting Verdict = "waiting"
	Blocked Verdict = "blocked" // it would fail even with every other job gone
	Ended   Verdict = "ended"
	Unknown Verdict = "unknown"
)

// Cause is the kind of wall that a job meets, whatever the platform.
type Cause string

// The causes.
const (
	InvalidRequest    Cause = "invalid-request"
	OverJobCap        Cause = "over-job-cap"
	OverQuota         Cause = "over-quota"
	PoolAtMax         Cause = "pool-at-max"
	NoEligibleMachine Cause = "no-eligible-machine"
	TooLarge          Cause = "too-large"
	NoRoomNow         Cause = "no-room-now"
	Policy            Cause = "policy"
	Held              Cause = "held"
	Storage           Cause = "storage"
	StockOut          Cause = "stock-out"
	RateLimit         Cause = "rate-limit"
)

// Rule tells apart the walls of one Cause. Each platform names its own.
type Rule string

// Combination marks a shortage that exists only together with another: each resource is to be had, on different
// machines.
const Combination Rule = "combination"

// Test is how a Check compares its amounts.
type Test int

// The tests.
const (
	AtMost  Test = iota // passes while Used + Asked <= Limit
	AtLeast             // passes while Asked >= Limit
	Never               // a fault that has no amounts
	NotNow              // a fault that has no amounts, and ends when other jobs do
)

// Check is one comparison that a platform makes before it starts a job.
type Check struct {
	Cause    Cause
	Rule     Rule
	Test     Test
	Name     string // the object that holds the limit
	Part     string // the part of the job that is checked, such as a container
	Resource Resource
	Asked    Amount
	Limit    Amount
	Used     Amount // by everything but this job
	Detail   string // the platform's own words or value
	PerPool  bool   // the limit holds only on the machines that the job is tried on
}

// Passes reports whether the job gets through. Asking for nothing passes even a quota that is overdrawn.
func (c Check) Passes() bool {
	switch c.Test {
	case AtMost:
		return c.Asked == 0 || c.Used.Plus(c.Asked) <= c.Limit
	case AtLeast:
		return c.Asked >= c.Limit
	default:
		return false
	}
}

// identity is the check without its amounts: the same at every size of job.
func (c Check) identity() Check {
	c.Asked, c.Limit, c.Used, c.Detail = 0, 0, 0, ""
	return c
}

// Blocker is a check that failed. For NoRoomNow its Limit is the most that is free on one machine, and for TooLarge
// the most that one machine has.
type Blocker struct {
	Check
	// Lasting is set when the check would fail even with every other job gone.
	Lasting bool
}

// Placement reports whether the wall is among the machines, where no quota helps.
func (b Blocker) Placement() bool {
	return b.Cause == NoEligibleMachine || b.Cause == TooLarge || b.Cause == NoRoomNow
}

// VerdictOf judges a job that has not started.
func VerdictOf(blockers []Blocker) Verdict {
	for _, b := range blockers {
		if b.Lasting {
			return Blocked
		}
	}
	return Waiting
}
