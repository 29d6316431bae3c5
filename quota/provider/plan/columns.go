package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// What each column of a sheet means.

// role is one of machineKeys, or one of those below.
type role string

const (
	countRole  role = "count"
	typeRole   role = "type"
	nameRole   role = "name"
	diskRole   role = "disk"
	gpusRole   role = "gpus"
	spotRole   role = "spot"
	regionRole role = "region"

	mostRole  role = "most"  // machines that it may grow to
	leastRole role = "least" // machines that it keeps
	totalRole role = "total" // machines, over all zones
	zonesRole role = "zones"
	cpusRole  role = "cpus"

	// A column in one of these roles is refused if it holds anything that would matter.
	factorRole    role = "factor"    // it multiplies the machines
	demandRole    role = "demand"    // jobs or people, each of which may need the machines
	additionRole  role = "addition"  // it changes their count in some other way
	equipmentRole role = "equipment" // it is about their GPUs, disks or addresses

	noRole role = ""
)

// Parts of headings, without their case, spaces and marks.
const (
	machines   = `(?:(?:worker|compute)?(?:nodes|instances|machines|vms)|workers|servers|hosts)`
	oneMachine = `(?:node|instance|machine|vm|worker|server|host)`
	howMany    = `(?:(?:num(?:ber)?|no|nr)?(?:of)?` + machines + `(?:count)?|` + oneMachine + `(?:count|qty|quantity)|count|qty|quantity)`
	poolSize   = `(?:` + howMany + `|(?:(?:node)?pool|group|cluster|mig)?size|replicas|capacity)`
	zone       = `(?:(?:availability)?zone|az)`
	perZone    = `(?:(?:per|ineach|each)?` + zone + `)`
	perMachine = `(?:each|per` + oneMachine + `)`
	most       = `(?:auto)?(?:scal(?:e|er|ing))?(?:total)?(?:max(?:imum)?|(?:at)?peak|upto)`
	least      = `(?:auto)?(?:scal(?:e|er|ing))?(?:total)?min(?:imum)?`
	usual      = `(?:initial|desired|target|current|usual|typical|planned|required)`
)

type headingPattern struct {
	role    role
	pattern *regexp.Regexp
}

// headings are tried in order. They are slow to compile, and few commands read a sheet.
var headings = sync.OnceValue(func() []headingPattern {
	return []headingPattern{
		{countRole, whole(`number|desired(?:size|capacity)?|` + usual + `?` + howMany + perZone + `?`)},
		{mostRole, whole(most + poolSize + `?` + perZone + `?|` + poolSize + most + perZone + `?`)},
		{leastRole, whole(least + poolSize + `?` + perZone + `?|` + poolSize + least + perZone + `?`)},
		{totalRole, whole(`total` + howMany + `|` + howMany + `(?:in)?total`)},
		{zonesRole, whole(`(?:num(?:ber)?|no|nr)?(?:of)?(?:` + zone + `s|(?:node)?locations)|` + zone + `count`)},
		{typeRole, whole(`(?:ec2)?(?:machine|instance|node|vm)?type|machine|instance|(?:machine|instance|vm)size|(?:vm)?sku`)},
		{"gpu", whole(`(?:gpu|accelerator)(?:type|model|name)?`)},
		{gpusRole, whole(`(?:(?:num(?:ber)?|no)?(?:of)?gpus|(?:gpu|accelerator)(?:count|qty|quantity))` + perMachine + `?|gpuper` + oneMachine)},
		{diskRole, whole(`(?:boot|data|os|root|system)?(?:disk|storage|ebs(?:volume)?)(?:size)?(?:in)?(?:[gt]i?b)?` + perMachine + `?(?:[gt]i?b)?`)},
		{"disk_type", whole(`(?:boot|os|root|system)?(?:disk|storage|(?:ebs)?volume|ebs)type`)},
		{"local_ssd", whole(`localssds?`)},
		{spotRole, whole(`(?:spot|preemptible|spotpreemptible)(?:vms?)?|provisioning(?:model)?|(?:instance)?(?:purchas(?:e|ing)option|market(?:type)?|lifecycle)|capacitytype`)},
		{"ip", whole(`(?:external|public)?(?:ips?|ipaddress(?:es)?|address(?:es)?)`)},
		{nameRole, whole(`name|workload(?:name)?|job(?:name)?|role|component`)},
		{regionRole, whole(`region|zone|location`)},
		{"together", whole(`together|runstogether|group|phase`)},
		{cpusRole, whole(`(?:total)?(?:num(?:ber)?|no)?(?:of)?(?:v?cpus?|cpucores|cores)(?:count|total|` + perMachine + `)?`)},
	}
})

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

// These are for the other headings, in lower case and with a space between their words.
var (
	aboutMoney = regexp.MustCompile(`\b(?:costs?|prices?|budget|spend|usd|eur|gbp)\b|[$€£]`)
	// A remark changes nothing, whatever it is about.
	remark = regexp.MustCompile(`\b(?:notes?|comments?|description|owners?|labels?|tags?|taints?|version|driver|encryption|unavailable)\b`)
	// A measure changes nothing by itself, but may only qualify a count, as in "Nodes at peak hours".
	measure = regexp.MustCompile(`\b(?:id|names?|image|os|iops|throughput|memory|ram|vram|` +
		`pods?|hours?|hrs|minutes|days|time|duration|date|age|delay|cooldown|uptime|util\w*|usage|priority)\b`)
	// equipmentDetail ends a heading that says nothing of how much equipment there is, as in "GPU memory (GB)".
	equipmentDetail = regexp.MustCompile(`\b(?:image|iops|throughput|memory|ram|vram|hours?|hrs|time|util\w*|bucket)(?: (?:in|per|[mgt]i?b|s|mbps|day|week|month|year|gpu|` + oneMachine + `))*$`)
	countInWords    = regexp.MustCompile(`^(?:count|qty|quantity)\b|\b(?:` + machines + `|` + oneMachine + ` count)\b`)
	atOnce          = regexp.MustCompile(`\bat (?:once|(?:a|one|any|the same) time)\b|\b(?:replicas|copies)\b`)
	demand          = whole(`(?:(?:total|num|number|no|nr|of) )*(?:(?:job|run|task|experiment|simulation|student|user|participant|attendee|researcher|developer|seat|team|tenant|customer)(?:s| count)|people|class size)`)
	scenario        = regexp.MustCompile(`^(?:high|highest|upper|worst|pessimistic|stretch|forecast|projected|future|next (?:year|quarter|month))(?: (?:case|end|estimate|scenario|count))*$`)

	equipment = regexp.MustCompile(`gpu|disk|ssd|storage|accelerator|\b(?:tpus?|ebs|nvme|hdds?|pd|volumes? (?:size|[gt]i?b)|scratch|(?:external|public) ips?|[vpah]100s?|[tlp]4s?)\b`)
	factor    = regexp.MustCompile(`\b(?:replicas?|replication|copies|multiplier|factor|zones|azs|regions|clusters|pools|environments|envs|sites|shards|slices|parallel\w*|concurren\w*|simultaneous\w*|` +
		`regional|multi ?(?:zon\w+|az|region\w*)|ha|high availability|(?:zone|region|cluster|pool|environment|shard|slice) count)\b|^x$`)
	addition = regexp.MustCompile(`surge|auto ?scal|\b(?:scal(?:e|ing)|spares?|standby|extra|additional|buffer|headroom|growth|burst|overprovision\w*|failover|redundan\w+|spot|preemptible)\b|\b` + machines + `\b|^` +
		`(?:(?:max(?:imum)?|peak|upper|limit|bound|ceiling|cap|total|sum|grand|overall|size|capacity|count|range|min(?:imum)?|of|per|in|all|zone|region|` + usual + `) ?)+$|` +
		`\b(?:` + oneMachine + `|pool|cluster|group|fleet) (?:count|limit|cap|max|range|size|total)\b|\b(?:max|maximum|total|peak) ` + oneMachine + `$`)

	camelHump  = regexp.MustCompile(`([a-z]{2})([A-Z])`)
	notAWord   = regexp.MustCompile(`[^a-z0-9$€£]+`)
	notALetter = regexp.MustCompile(`[^a-z]`)
	endsInZone = regexp.MustCompile(perZone + `$`)
	// perOther is a count for each of something, as in "nodes per job".
	perOther = regexp.MustCompile(`^` + most + `?` + howMany + `per`)
)

type column struct {
	heading string
	role    role
}

func letters(heading string) string { return notALetter.ReplaceAllString(strings.ToLower(heading), "") }

func (c column) perZone() bool { return endsInZone.MatchString(letters(c.heading)) }

// longestHeading keeps the patterns from being tried on prose.
const longestHeading = 100

func knownRole(heading string) role {
	if len(heading) > longestHeading {
		return noRole
	}
	bare := letters(heading)
	for _, h := range headings() {
		if h.pattern.MatchString(bare) {
			return h.role
		}
	}
	return noRole
}

// otherRole is for a heading that has no knownRole.
func otherRole(heading string) role {
	words := strings.ToLower(camelHump.ReplaceAllString(heading, "$1 $2"))
	words = strings.TrimSpace(notAWord.ReplaceAllString(words, " "))
	switch {
	case aboutMoney.MatchString(words):
		return noRole
	case perOther.MatchString(letters(heading)):
		return additionRole
	case strings.Contains(words, "surge"):
		return additionRole
	case remark.MatchString(words):
		return noRole
	case equipment.MatchString(words) && equipmentDetail.MatchString(words):
		return noRole
	case equipment.MatchString(words):
		return equipmentRole
	case atOnce.MatchString(words) && !countInWords.MatchString(words):
		return factorRole
	case measure.MatchString(words) && !countInWords.MatchString(words):
		return noRole
	case factor.MatchString(words):
		return factorRole
	case demand.MatchString(words):
		return demandRole
	case addition.MatchString(words), countInWords.MatchString(words), scenario.MatchString(words):
		return additionRole
	default:
		return noRole
	}
}

// isBareSize tells the heading that Azure has for a machine's type. Beside another such column, it means something else.
func isBareSize(heading string) bool { return letters(heading) == "size" }

// isHeadings is true of a row that names the machine type and some count.
func isHeadings(cells []string) bool {
	isType := func(cell string) bool {
		// Most rows fail the quick test.
		lower := strings.ToLower(cell)
		mayBe := slices.ContainsFunc([]string{"type", "machine", "instance", "size", "sku"}, func(word string) bool { return strings.Contains(lower, word) })
		return mayBe && (knownRole(cell) == typeRole || isBareSize(cell))
	}
	isCount := func(cell string) bool {
		return slices.Contains([]role{countRole, mostRole, totalRole}, knownRole(cell)) || perOther.MatchString(letters(cell))
	}
	return slices.ContainsFunc(cells, isType) && slices.ContainsFunc(cells, isCount)
}

// columns are those of one row of headings.
type columns []column

func columnsOf(cells []string) (columns, error) {
	var all columns
	for _, cell := range cells {
		c := column{strings.TrimSpace(cell), knownRole(cell)}
		if c.role == noRole {
			c.role = otherRole(cell)
		}
		repeatable := []role{noRole, diskRole, mostRole, leastRole, cpusRole, factorRole, demandRole, additionRole, equipmentRole}
		first := all.index(c.role)
		if first >= 0 && !slices.Contains(repeatable, c.role) {
			return nil, fmt.Errorf("the columns %q and %q mean the same to me; rename one, or take it out", all[first].heading, c.heading)
		}
		all = append(all, c)
	}
	for i, c := range all {
		if all.index(typeRole) < 0 && isBareSize(c.heading) {
			all[i].role = typeRole
		}
		if all.isDerived(c) {
			all[i].role = noRole
		}
	}
	return all, nil
}

func (cs columns) index(r role) int {
	return slices.IndexFunc(cs, func(c column) bool { return c.role == r })
}

// isDerived is true of a sum of other columns: "Total GPUs" beside "GPUs", or a bare "Total" beside a price.
func (cs columns) isDerived(c column) bool {
	switch {
	case !sumName.MatchString(c.heading):
		return false
	case c.role == equipmentRole && strings.Contains(letters(c.heading), "gpu"):
		return cs.index(gpusRole) >= 0
	case c.role == equipmentRole:
		return cs.index(diskRole) >= 0
	default:
		hasPrice := slices.ContainsFunc(cs, func(other column) bool { return aboutMoney.MatchString(strings.ToLower(other.heading)) })
		return hasPrice && sumName.FindString(c.heading) == c.heading
	}
}

var nodePool = whole(`(?:node|worker)?pool(?:name|id)?|(?:node|instance)group(?:name|id)?`)

// ofNodePools reports whether each row is a pool of one cluster. Those run side by side, where workloads take turns.
func (cs columns) ofNodePools() bool {
	return slices.ContainsFunc(cs, func(c column) bool { return nodePool.MatchString(letters(c.heading)) })
}
