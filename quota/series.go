package quota

import (
	"cmp"
	"slices"
	"time"
)

// Point is a value at a moment.
type Point struct {
	At         time.Time
	Value      Amount
	UpperBound bool
}

// Series is a value over time. Time that no sample covers is left out of every figure: a gap is not a zero.
type Series struct {
	spans  []span
	levels []level // highest first
}

// level is how long a series had one value.
type level struct {
	value  Amount
	length time.Duration
}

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
	for i := 1; i < len(points); i++ {
		if !points[i].At.After(points[i-1].At) {
			points = slices.SortedFunc(slices.Values(points), func(a, b Point) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Value, b.Value)) })
			points = slices.CompactFunc(points, func(a, b Point) bool { return a.At.Equal(b.At) })
			break
		}
	}
	if len(points) < 2 {
		return Series{}
	}
	steps := make([]time.Duration, len(points)-1)
	for i := range steps {
		steps[i] = points[i+1].At.Sub(points[i].At)
	}
	ordered := slices.Clone(steps)
	slices.Sort(ordered)
	usual := min(ordered[(len(steps)-1)/2], longestSpan)
	spans := make([]span, len(points))
	levels := make([]level, len(points))
	for i, p := range points {
		spans[i] = span{Point: p, length: usual, beforeGap: true}
		if i < len(steps) && steps[i] <= 2*usual {
			spans[i] = span{Point: p, length: steps[i]}
		}
		levels[i] = level{p.Value, spans[i].length}
	}
	slices.SortFunc(levels, func(a, b level) int { return cmp.Compare(b.value, a.value) })
	return Series{spans, levels}
}

// Stretches cuts the series at its gaps. Each stretch closes with a point where its last value ends.
func (s Series) Stretches() [][]Point {
	var stretches [][]Point
	var stretch []Point
	for _, p := range s.spans {
		stretch = append(stretch, p.Point)
		if p.beforeGap {
			p.At = p.At.Add(p.length)
			stretch = append(stretch, p.Point)
			stretches = append(stretches, stretch)
			stretch = nil
		}
	}
	return stretches
}

// Covered is the time that the samples speak for.
func (s Series) Covered() time.Duration {
	var sum time.Duration
	for _, p := range s.levels {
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
	for _, l := range s.levels {
		sum += Amount(l.length)
		if sum >= wanted {
			return l.value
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
	Overstated          time.Duration // how much of it is an upper bound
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
		if p.UpperBound {
			o.Overstated += p.length
		}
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
