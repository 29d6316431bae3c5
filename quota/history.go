package quota

import (
	"cmp"
	"slices"
	"time"
)

// Taint repels the jobs that do not tolerate it.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// Profile is what decides, apart from room, which jobs a machine takes.
type Profile struct {
	ID     MachineID         `json:"id"`
	Labels map[string]string `json:"labels,omitempty"`
	Taints []Taint           `json:"taints,omitempty"`
}

// Fleet is the part of a sample that seldom changes, so that many samples share one.
type Fleet struct {
	Resources []Resource `json:"resources"`
	Machines  []Profile  `json:"machines"`
}

// Sample holds every machine's free amounts at one moment, so that any job can be replayed against it.
type Sample struct {
	At    time.Time
	Fleet *Fleet
	// Amounts has a row for each of the fleet's machines, and in it a column for each of its resources.
	Amounts []Amount
}

// History is a list of samples, in any order.
type History []Sample

// Roomiest replays a job: at each sample, the most of r that was free on one eligible machine which also had room for
// the rest of demand.
func (h History) Roomiest(r Resource, demand Amounts, eligible func(Profile) bool) Series {
	return h.series(eligible, func(most Amount, free Amounts) Amount {
		if free.coversBut(demand, r) {
			return max(most, free[r])
		}
		return most
	})
}

// Total adds up r over the chosen machines at each sample.
func (h History) Total(r Resource, chosen func(Profile) bool) Series {
	return h.series(chosen, func(sum Amount, row Amounts) Amount { return sum.Plus(row[r]) })
}

func (h History) series(chosen func(Profile) bool, fold func(Amount, Amounts) Amount) Series {
	rowsOf := map[*Fleet][]int{}
	points := make([]Point, 0, len(h))
	for _, s := range h {
		rows, seen := rowsOf[s.Fleet]
		if !seen {
			for i, m := range s.Fleet.Machines {
				if chosen(m) {
					rows = append(rows, i)
				}
			}
			rowsOf[s.Fleet] = rows
		}
		point, row := Point{At: s.At}, Amounts{}
		for _, i := range rows {
			for j, r := range s.Fleet.Resources {
				row[r] = s.Amounts[i*len(s.Fleet.Resources)+j]
			}
			point.Value = fold(point.Value, row)
		}
		points = append(points, point)
	}
	return NewSeries(points)
}

// Point is a value at a moment.
type Point struct {
	At    time.Time
	Value Amount
}

// Series is a value over time. Time that no sample covers is left out of every figure: a gap is not a zero.
type Series struct{ spans []span }

type span struct {
	Point
	length    time.Duration
	beforeGap bool
}

const (
	longestSpan   = time.Hour // no sample speaks for longer
	fewestSamples = 12
)

// NewSeries lets each point last until the next, unless that is more than twice the usual spacing away.
func NewSeries(points []Point) Series {
	points = slices.SortedFunc(slices.Values(points), func(a, b Point) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Value, b.Value))
	})
	points = slices.CompactFunc(points, func(a, b Point) bool { return a.At.Equal(b.At) })
	if len(points) < 2 {
		return Series{}
	}
	steps := make([]time.Duration, len(points)-1)
	for i := range steps {
		steps[i] = points[i+1].At.Sub(points[i].At)
	}
	usual := min(slices.Sorted(slices.Values(steps))[(len(steps)-1)/2], longestSpan)
	spans := make([]span, len(points))
	for i, p := range points {
		spans[i] = span{Point: p, length: usual, beforeGap: true}
		if i < len(steps) && steps[i] <= 2*usual {
			spans[i] = span{Point: p, length: steps[i]}
		}
	}
	return Series{spans}
}

// Covered is the time that the samples speak for.
func (s Series) Covered() time.Duration {
	var sum time.Duration
	for _, p := range s.spans {
		sum += p.length
	}
	return sum
}

// Enough reports whether there is enough history to draw anything from: a dozen samples, over an hour or more.
func (s Series) Enough() bool { return len(s.spans) >= fewestSamples && s.Covered() >= time.Hour }

// Reached returns the largest value that the series was at or above for the given share of the time.
func (s Series) Reached(share Share) Amount {
	wanted := Amount(s.Covered()).scale(Amount(share), Amount(100*Percent))
	var sum Amount
	for _, p := range slices.SortedFunc(slices.Values(s.spans), func(a, b span) int { return cmp.Compare(b.Value, a.Value) }) {
		if sum += Amount(p.length); sum >= wanted {
			return p.Value
		}
	}
	return 0
}

// Usual returns the 10th and the 90th percentile. One peak proves nothing.
func (s Series) Usual() (low, high Amount) { return s.Reached(90 * Percent), s.Reached(10 * Percent) }

// Outlook is how one size of job would have fared.
type Outlook struct {
	Covered             time.Duration // how much history there is
	Period              time.Duration // from the first sample to the end of the last, gaps included
	UsualLow, UsualHigh Amount
	Fitted              Share
	FittedFor           time.Duration
	Windows             int           // separate stretches with room
	LongestWait         time.Duration // the longest unbroken stretch without
}

// Outlook judges a job that needs this much free.
func (s Series) Outlook(needed Amount) Outlook {
	o := Outlook{Covered: s.Covered()}
	if len(s.spans) == 0 {
		return o
	}
	last := s.spans[len(s.spans)-1]
	o.Period = last.At.Add(last.length).Sub(s.spans[0].At)
	o.UsualLow, o.UsualHigh = s.Usual()
	var wait time.Duration
	fitted := false
	for _, p := range s.spans {
		fits := p.Value >= needed
		if fits {
			o.FittedFor += p.length
			wait = 0
			if !fitted {
				o.Windows++
			}
		} else {
			wait += p.length
			o.LongestWait = max(o.LongestWait, wait)
		}
		fitted = fits
		if p.beforeGap {
			wait = 0
		}
	}
	o.Fitted = ShareOf(Amount(o.FittedFor/time.Millisecond), Amount(o.Covered/time.Millisecond))
	return o
}
