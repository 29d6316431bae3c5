package commands

// The rules of review, for the tests.
var (
	ErrNotListed        = errNotListed
	ErrOthersPools      = errOthersPools
	ErrNotReviewer      = errNotReviewer
	ErrOwnRequest       = errOwnRequest
	ErrNotParty         = errNotParty
	ErrRequesterUnknown = errRequesterUnknown
	ErrUnseenRevision   = errUnseenRevision
	ErrOtherCard        = errOtherCard
	ErrOtherPartysTurn  = errOtherPartysTurn
	ErrNoNewValue       = errNoNewValue
	ErrGone             = errGone
)
