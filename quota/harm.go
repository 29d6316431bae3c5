package quota

// HarmKind is a way in which a change to a repository would hurt.
type HarmKind string

// The kinds.
const (
	BelowUse     HarmKind = "below-use"     // the new limit is below what the scope uses now
	RefusesJob   HarmKind = "refuses-job"   // a job that is admitted now would not be
	AboveCluster HarmKind = "above-cluster" // the quotas would add up to more than there is
)

// Harm is one such finding.
type Harm struct {
	Kind HarmKind
	// Change is the one that does it. For AboveCluster, it has the resource and the sum of the quotas.
	Change Change
	Needed Amount // what is used, what the job asks for, or what the cluster has
	Job    string
	Wall   Check // what the job would fail, where no single change of an amount is the cause
}
