package quota

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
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
	// LabelsUnknown marks a machine that was gone before its labels could be read.
	LabelsUnknown bool `json:"labels_unknown,omitempty"`
}

// Fleet is the part of a sample that seldom changes. Samples share fleets, and fleets share profiles.
type Fleet struct {
	Resources []Resource
	Machines  []*Profile
}

// Sample holds every machine's free amounts at one moment, so that any job can be replayed against it.
type Sample struct {
	At    time.Time
	Fleet *Fleet
	// Amounts has a row for each of the fleet's machines, and in it a column for each of its resources.
	Amounts []Amount
	// UpperBound marks a sample that may overstate room. Its resources may have their MetricName. One that it lacks
	// is unknown, unless it is a device.
	UpperBound bool
}

// History is samples, made ready to be replayed. It counts in Steps, rounded down. The zero value is empty, and no
// method changes one.
type History struct {
	profiles []*Profile
	numbers  map[*Profile]int32
	moments  []moment
}

// moment is a sample in half the memory. Each row is a profile's number and then its amounts. The rows with the most
// memory come first, so that a replay seldom reads more than a few.
type moment struct {
	at         time.Time
	upperBound bool
	resources  []Resource
	cells      []int32
}

// With returns the history with more samples, in any order.
func (h History) With(samples ...Sample) History {
	h.profiles = slices.Clip(h.profiles)
	h.numbers = maps.Clone(h.numbers)
	h.moments = slices.Clone(h.moments)
	if h.numbers == nil {
		h.numbers = map[*Profile]int32{}
	}
	for _, s := range samples {
		h.moments = append(h.moments, h.momentOf(s))
	}
	slices.SortStableFunc(h.moments, func(a, b moment) int { return a.at.Compare(b.at) })
	return h
}

func (h *History) momentOf(s Sample) moment {
	resources := s.Fleet.Resources
	m := moment{s.At, s.UpperBound, resources, make([]int32, 0, len(s.Fleet.Machines)*(1+len(resources)))}
	order := make([]int, len(s.Fleet.Machines))
	steps := make([]Amount, len(resources))
	for i := range order {
		order[i] = i
	}
	for i, r := range resources {
		steps[i] = r.Unit().Step()
	}
	memory := slices.Index(resources, Memory)
	if memory >= 0 {
		slices.SortFunc(order, func(a, b int) int {
			return cmp.Compare(s.Amounts[b*len(resources)+memory], s.Amounts[a*len(resources)+memory])
		})
	}
	for _, row := range order {
		profile := s.Fleet.Machines[row]
		number, known := h.numbers[profile]
		if !known {
			number = narrow(Amount(len(h.profiles)))
			h.profiles = append(h.profiles, profile)
			h.numbers[profile] = number
		}
		m.cells = append(m.cells, number)
		for i, step := range steps {
			m.cells = append(m.cells, narrow(s.Amounts[row*len(resources)+i]/step))
		}
	}
	return m
}

func narrow(a Amount) int32 { return int32(min(max(a, 0), math.MaxInt32)) } //nolint:gosec // it is within the range

// Only returns the history with the samples whose time is wanted.
func (h History) Only(wanted func(time.Time) bool) History {
	h.moments = slices.DeleteFunc(slices.Clone(h.moments), func(m moment) bool { return !wanted(m.at) })
	return h
}

// cachedAnswers puts a question about each profile once, and only when it comes up.
func (h History) cachedAnswers(question func(Profile) bool) func(number int32) bool {
	const yes, no = 1, 2
	answers := make([]byte, len(h.profiles))
	return func(number int32) bool {
		if answers[number] == 0 {
			answers[number] = no
			if question(*h.profiles[number]) {
				answers[number] = yes
			}
		}
		return answers[number] == yes
	}
}

// need is the least that a row must have in one of its cells.
type need struct {
	cell  int
	least int32
}

var notInAMetric = regexp.MustCompile(`\W`)

// MetricName is the resource as Prometheus has it, from which its own name cannot be told.
func (r Resource) MetricName() Resource {
	return Resource(notInAMetric.ReplaceAllString(string(r), "_"))
}

// column is negative if the moment lacks a resource. Then known says whether there was none of it.
func (m moment) column(r Resource) (i int, known bool) {
	i = slices.Index(m.resources, r)
	if i < 0 && m.upperBound {
		i = slices.Index(m.resources, r.MetricName())
	}
	if i >= 0 || !m.upperBound {
		return i, true
	}
	isDevice := strings.Contains(string(r), "/")
	return i, isDevice
}

// needs is false if the moment lacks a resource altogether.
func (m moment) needs(demand Amounts, except Resource) (needs []need, possible bool) {
	for r, amount := range demand {
		i, known := m.column(r)
		if r == except || amount <= 0 || !known {
			continue
		}
		if i < 0 {
			return nil, false
		}
		step := r.Unit().Step()
		needs = append(needs, need{cell: 1 + i, least: narrow(amount.RoundUp(step) / step)})
	}
	return needs, true
}

// Roomiest replays a job: at each sample, the most of r that was free on one eligible machine which also had room for
// the rest of demand.
func (h History) Roomiest(r Resource, demand Amounts, eligible func(Profile) bool) Series {
	isEligible := h.cachedAnswers(eligible)
	step := r.Unit().Step()
	points := make([]Point, 0, len(h.moments))
	var needs []need
	var possible, known bool
	var column int
	for i, m := range h.moments {
		if i == 0 || m.upperBound != h.moments[i-1].upperBound || !slices.Equal(m.resources, h.moments[i-1].resources) {
			needs, possible = m.needs(demand, r)
			column, known = m.column(r)
		}
		if !known {
			continue
		}
		point := Point{At: m.at, UpperBound: m.upperBound}
		if column >= 0 && possible {
			point.Value = Amount(m.most(1+column, r == Memory, needs, isEligible)) * step
		}
		points = append(points, point)
	}
	return NewSeries(points)
}

func (m moment) most(cell int, ordered bool, needs []need, isEligible func(int32) bool) (most int32) {
	width := 1 + len(m.resources)
rows:
	for row := m.cells; len(row) > 0; row = row[width:] {
		if row[cell] <= most {
			continue
		}
		for _, n := range needs {
			if row[n.cell] < n.least {
				continue rows
			}
		}
		if isEligible(row[0]) {
			most = row[cell]
			if ordered {
				break
			}
		}
	}
	return most
}

// Total adds up r over the chosen machines at each sample.
func (h History) Total(r Resource, chosen func(Profile) bool) Series {
	isChosen := h.cachedAnswers(chosen)
	points := make([]Point, len(h.moments))
	for i, m := range h.moments {
		points[i] = Point{At: m.at, UpperBound: m.upperBound}
		cell := 1 + slices.Index(m.resources, r)
		for row := range slices.Chunk(m.cells, 1+len(m.resources)) {
			if cell > 0 && isChosen(row[0]) {
				points[i].Value = points[i].Value.Plus(Amount(row[cell]) * r.Unit().Step())
			}
		}
	}
	return NewSeries(points)
}
