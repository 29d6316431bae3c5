package quota

// Platform names a scheduler or a cloud.
type Platform string

// The platforms whose messages can be read.
const (
	Kubernetes Platform = "Kubernetes"
	Toolforge  Platform = "Toolforge"
	Google     Platform = "Google Cloud"
	AWS        Platform = "AWS"
	Azure      Platform = "Azure"
	HTCondor   Platform = "HTCondor"
)

// Ending is how a job came to stop.
type Ending string

// The endings.
const (
	Completed   Ending = "completed"
	Failed      Ending = "failed"
	OutOfMemory Ending = "out-of-memory" // over its own limit
	OutOfDisk   Ending = "out-of-disk"   // likewise
	Evicted     Ending = "evicted"       // its machine ran short
	Drained     Ending = "drained"
	Preempted   Ending = "preempted"
	MachineLost Ending = "machine-lost"
	Rejected    Ending = "rejected" // by its machine, after it had been placed
	Deleted     Ending = "deleted"
	TimedOut    Ending = "timed-out"
)

// Finding is what one of a platform's messages says: a wall, or an ending. Unlike a Blocker it is not computed, so
// any amount may be missing.
type Finding struct {
	Platform           Platform
	Cause              Cause  // empty for an ending
	Ending             Ending // empty for a wall
	Rule               Rule
	Resource           Resource
	Family             string // the machine or GPU family that a cloud quota applies to
	Region             Region
	Name, Part, Detail string // as in Check
	Asked, Limit, Used *Amount
	Machines           Amount // how many machines gave this reason
	Lasting            bool   // waiting is known not to help
	// Aside marks a reason that only some machines gave, while others had a better chance.
	Aside bool
	Quote string // the words that were read
}
