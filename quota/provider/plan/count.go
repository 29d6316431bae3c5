package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider/arm"
	"github.com/quotabot/quotabot/quota/provider/gce"
)

// How many machines a row of a sheet stands for. The quota must cover the most that there can be.

// cell is a value under its heading.
type cell struct {
	column
	text string
}

func (c cell) isBlank() bool { return slices.Contains(blank, strings.ToLower(c.text)) }

func (c cell) isCount() bool { return c.role == countRole || c.role == mostRole }

func (c cell) fault(err error) error { return fmt.Errorf("%s: %w", c.heading, err) }

func (c cell) unclear() error {
	return fmt.Errorf("the column %q may change the count of machines, and I cannot tell how; put the most that run at once under Count, and take that column out", c.heading)
}

// figure is a count, and the column that gave it.
type figure struct {
	n quota.Amount
	cell
}

// counts are what the cells of one row say. A figure that no cell gives has no heading.
type counts struct {
	usual, largest, total, zones figure
}

func countsOf(cells []cell) (counts, error) {
	var all counts
	for _, c := range cells {
		if c.isBlank() || !slices.Contains([]role{countRole, mostRole, leastRole, totalRole, zonesRole}, c.role) {
			continue
		}
		n, err := number(c.text)
		if c.role == zonesRole && err != nil {
			n, err = zonesListed(c.text)
		}
		if err != nil {
			return all, c.fault(err)
		}
		f := figure{n, c}
		switch c.role {
		case zonesRole:
			all.zones = f
			continue
		case totalRole:
			all.total = f
			continue
		case countRole:
			all.usual = f
		}
		if all.largest.heading == "" || n > all.largest.n {
			all.largest = f
		}
	}
	return all, nil
}

var listSeparator = regexp.MustCompile(`[\s,;/+&]+`)

// zonesListed counts "us-central1-a, us-central1-b" or "a/b".
func zonesListed(text string) (quota.Amount, error) {
	names := listSeparator.Split(strings.ToLower(text), -1)
	for _, name := range names {
		isLetter := len(name) == 1 && name >= "a" && name <= "f"
		if !isLetter && !gce.IsZone(quota.Region(name)) {
			return 0, fmt.Errorf("%q is neither a number of zones nor a list of them; write their number", text)
		}
	}
	return quota.Amount(len(names)), nil
}

// machines gives the most that a row stands for, and the headings that say so.
func (c counts) machines(cells []cell) (quota.Amount, []string, error) {
	if c.total.heading != "" {
		// A total of the usual size says nothing of a pool that grows beyond it.
		grows := c.usual.heading != "" && c.largest.n > c.usual.n
		ofUsualSize := grows && c.total.n == c.usual.n.Times(max(c.zones.n, 1))
		if !ofUsualSize && !c.totalAgrees(grows) {
			return 0, nil, fmt.Errorf("%q and %q do not agree; correct one, or take it out", c.largest.heading, c.total.heading)
		}
		if !ofUsualSize {
			return c.total.n, []string{c.total.heading}, nil
		}
	}
	perZone := slices.IndexFunc(cells, func(c cell) bool { return c.isCount() && c.perZone() && !c.isBlank() })
	switch {
	case perZone >= 0 && c.zones.n == 0 && !inOneZone(cells):
		return 0, nil, fmt.Errorf("the column %q is for one zone; add a column Zones with their number", cells[perZone].heading)
	case c.zones.n <= 1:
		return c.largest.n, []string{c.largest.heading}, nil
	case c.largest.perZone():
		return c.largest.n.Times(c.zones.n), []string{c.largest.heading, c.zones.heading}, nil
	default:
		return 0, nil, fmt.Errorf(`%q may be for each of the %q or for all of them; head it "%[1]s per zone", or add a column "Total nodes"`, c.largest.heading, c.zones.heading)
	}
}

// totalAgrees reports whether the other columns can come to the total.
func (c counts) totalAgrees(grows bool) bool {
	switch {
	case c.largest.heading == "":
		return true
	case c.zones.n == 0:
		return c.total.n == c.largest.n || c.total.n > c.largest.n && !grows
	case c.total.n == c.largest.n.Times(c.zones.n):
		return true
	default:
		return c.total.n == c.largest.n && !c.largest.perZone()
	}
}

func inOneZone(cells []cell) bool {
	return slices.ContainsFunc(cells, func(c cell) bool { return c.role == regionRole && gce.IsZone(quota.Region(strings.ToLower(c.text))) })
}

// amountInText finds "3", "2-40", "x2" and "up to 40", and not "pool-1".
var amountInText = regexp.MustCompile(`(?i)(?:^|[\s(\[~≈<>=+:×*]|\bx)\d`)

// check refuses a cell that would change the sums in a way that is not worked out here.
func (c cell) check(m Machines) error {
	value := strings.ToLower(c.text)
	isYes, err := yesOrNo(value)
	isNo := err == nil && !isYes
	n, err := number(strings.TrimSuffix(value, "%"))
	isNumber := err == nil
	isLowOnAzure := value == "low" && arm.IsType(arm.WholeName(m.Type))
	saysSpot := (slices.Contains(spotWords, value) || isLowOnAzure) && !strings.EqualFold(m.Name, c.text)
	repeats := isNumber && n == m.Count && repeatsCount.MatchString(letters(c.heading))
	switch {
	case isNo && letters(c.heading) == "ondemand" && !m.Spot:
		return fmt.Errorf("the column %q says %q, which changes the quotas; put a column Spot in its place", c.heading, c.text)
	case isYes && alwaysOn.MatchString(letters(c.heading)) && !baseName.MatchString(m.Name):
		return fmt.Errorf("the column %q says that these machines run beside all others; name such rows base, and take the column out", c.heading)
	case isNo || isNumber && n == 0:
		return nil
	case c.role == equipmentRole:
		return fmt.Errorf("the column %q may change the sums, and I cannot tell how; head it GPU, GPUs, Disk GB, Disk type, Local SSDs or IPs, each for one machine, or take it out", c.heading)
	case c.role == factorRole && value != "1" && (isYes || amountInText.MatchString(value) || mayNameSeveral(value)):
		return c.unclear()
	case c.role == demandRole && value != "1" && amountInText.MatchString(value):
		return c.unclear()
	case c.role == additionRole && amountInText.MatchString(value) && !repeats:
		return c.unclear()
	case saysSpot && !m.Spot && c.mayBeAboutPayment():
		return fmt.Errorf("the column %q says %q, which changes the quotas; head it Spot", c.heading, c.text)
	default:
		return nil
	}
}

func (c column) mayBeAboutPayment() bool {
	isUnused := c.role == noRole || c.role == additionRole
	return isUnused && aboutPayment.MatchString(letters(c.heading))
}

// mayNameSeveral is true of "dev, prod" and "all three", and not of "prod only".
func mayNameSeveral(value string) bool {
	words := slices.DeleteFunc(listSeparator.Split(value, -1), func(word string) bool {
		return slices.Contains([]string{"", "only", "just", "single"}, strings.Trim(word, "()"))
	})
	return len(words) > 1
}

var (
	// repeatsCount is a heading under which the count itself changes nothing, unlike under "Surge" or "Spare nodes".
	repeatsCount = regexp.MustCompile(`^(?:grand)?total$|^sum$|size$|^` + usual)
	alwaysOn     = whole(`always(?:on|up|running)|runsalways|permanent`)
	aboutPayment = regexp.MustCompile(`type|class|model|mode|pricing|billing|purchas|capacity|lifecycle|schedul|tier|spot|priority|market`)
)

// checkCPUs refuses a row that gives its machines more cores than their type has. The figure may be for all of them.
func (m *Machines) checkCPUs() error {
	each := m.Description.CPUs
	for _, c := range m.cpus {
		n, err := number(c.text)
		heading := letters(c.heading)
		isTotal := strings.Contains(heading, "total")
		isForOne := strings.Contains(heading, "per") || strings.Contains(heading, "each")
		mayBeTotal := !isForOne && (n == each.Times(m.Count) || n == each.Times(m.usualCount))
		if err != nil || n <= each || mayBeTotal || isTotal && n <= each.Times(m.Count) {
			continue
		}
		return fmt.Errorf("the column %q says %d, but that is not what %d x %s have, with %d vCPUs each; correct the count or the type, or take that column out", c.heading, n, m.Count, m.Type, each)
	}
	return nil
}
