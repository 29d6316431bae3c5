package quota

import "slices"

// Dial is a setting that a user writes, such as a container's memory.
type Dial struct {
	Step Amount // sizes are multiples of it
	Most Amount // no larger size is worth trying
	// Breaks are the sizes, ascending, just above which the job may ask for less than at the size itself. Toolforge
	// has one at 512Mi, above which it reserves half.
	Breaks []Amount
	// Try returns the job at a size. Between breaks, each check must turn from pass to fail, or from fail to pass,
	// at most once.
	Try func(size Amount) Trial
}

// Largest returns the largest size at which the job passes every check and has room now, or 0 if there is none.
func (d Dial) Largest() Amount {
	top := d.Most / d.Step
	for _, b := range slices.Backward(append([]Amount{0}, d.Breaks...)) {
		bottom := b/d.Step + 1
		if bottom > top {
			continue
		}
		size := d.largestBetween(bottom, top)
		if size > 0 {
			return size
		}
		top = bottom - 1
	}
	return 0
}

// largestBetween bisects, in steps. Only the walls that stand at the top can be escaped by shrinking; one that first
// appears lower down is a minimum, and rules out everything below it too.
func (d Dial) largestBetween(bottom, top Amount) Amount {
	wall := func(b Blocker) Check {
		if b.Placement() {
			return Check{Cause: NoRoomNow} // its cause and resource shift with the size
		}
		if b.Cause == OverQuota {
			return Check{Cause: OverQuota} // likewise which quota it is, where there is a choice
		}
		return b.identity()
	}
	above := map[Check]bool{}
	for _, b := range d.Try(top * d.Step).Blockers() {
		above[wall(b)] = true
	}
	if len(above) == 0 {
		return top * d.Step
	}
	best := Amount(0)
	for low, high := bottom, top; low <= high; {
		mid := low + (high-low)/2
		blockers := d.Try(mid * d.Step).Blockers()
		if slices.ContainsFunc(blockers, func(b Blocker) bool { return above[wall(b)] }) {
			high = mid - 1
			continue
		}
		if len(blockers) == 0 {
			best = mid * d.Step
		}
		low = mid + 1
	}
	return best
}
