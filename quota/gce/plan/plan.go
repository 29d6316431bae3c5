// Package plan reads a planned cluster from a line of chat, YAML or a spreadsheet, and works out what it takes of
// Google's quotas.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce"
	"github.com/quotabot/quotabot/quota/input"
)

// DefaultDiskGB is the disk of a machine that names none, as in CloudyCluster's guide.
const DefaultDiskGB = 55

// Machines is a number of like machines.
type Machines struct {
	Name     string
	Together string // the workload that they are part of
	Base     bool
	Preset   bool // they come from the preset
	Count    quota.Amount
	Type     string
	Spot     bool
	GPU      gce.GPU // as it was written, until Resolve
	Disks    []gce.Disk
	SSDs     quota.Amount
	IPs      quota.Amount

	// These say what was assumed, and what the type comes to.
	DiskAssumed, DiskTypeAssumed, IPAssumed, GPUCountAssumed bool
	Description                                              gce.Description

	// CountFrom has the headings that give Count, where a sheet's plain count does not.
	CountFrom []string

	usualCount quota.Amount // a sheet's plain count
	cpus       []cell       // what a sheet says of their cores
	where      string       // in the text, for an error
	diskType   string
}

// Plan is a cluster that does not exist yet.
type Plan struct {
	Machines []Machines
	Project  quota.Scope
	Region   quota.Region
	// Ignored are a spreadsheet's other columns.
	Ignored []string

	preset      bool
	baseType    string
	fileSystems quota.Amount
}

const mostLines = 1000

// Read takes the words of a command. One that has several lines is a file's text.
func Read(words []string) (*Plan, error) {
	p := &Plan{}
	var line []string
	for _, word := range words {
		if !strings.Contains(word, "\n") {
			line = append(line, input.Plain(fence.ReplaceAllString(word, "")))
			continue
		}
		if err := p.readFile(word); err != nil {
			return nil, err
		}
	}
	if err := p.readLine(strings.Join(line, " ")); err != nil {
		return nil, err
	}
	if p.preset {
		p.addPreset()
	} else if p.baseType != "" || p.fileSystems > 0 {
		return nil, errors.New("base_type and filesystems are for a preset; add base=cloudycluster")
	}
	if len(p.Machines) == 0 || len(p.Machines) > mostLines {
		return nil, fmt.Errorf(`it has %d kinds of machine; give from 1 to %d, as in "20 x n1-standard-8"`, len(p.Machines), mostLines)
	}
	return p, nil
}

// readFile tells a file's form by its content.
func (p *Plan) readFile(raw string) error {
	text := input.Plain(raw)
	t, noTable := tableOf(raw)
	unwrapped := withoutWrapping(text)
	switch {
	case isYAML.MatchString(unwrapped), noTable != nil && likeYAML.MatchString(unwrapped) && !gcloudTable.MatchString(text):
		return p.readYAML(withoutWrapping(raw))
	case noTable == nil:
		return p.readSheet(t)
	case isLine.MatchString(unwrapped):
		return p.readLine(unwrapped)
	default:
		return noTable
	}
}

// addPreset has CloudyCluster's base. Its types are the user's choice, so these are only modest ones.
func (p *Plan) addPreset() {
	var base []Machines
	for _, role := range []string{"control", "login", "scheduler", "file system"} {
		m := newMachines("the preset")
		m.Name = role
		m.Base = true
		m.Preset = true
		m.Count = 1
		m.Type = cmp.Or(p.baseType, "n1-standard-2")
		if role == "file system" {
			m.Count = max(p.fileSystems, 1)
		}
		base = append(base, m)
	}
	p.Machines = append(base, p.Machines...)
}

func newMachines(where string) Machines { return Machines{where: where, IPs: 1, IPAssumed: true} }

var planKeys = []string{"base", "base_type", "filesystems", "project", "region"}

// set takes one of planKeys.
func (p *Plan) set(key, value string) (err error) {
	value = strings.ToLower(strings.TrimSpace(value))
	switch key {
	case "base":
		p.preset = value == "cloudycluster"
		if !p.preset && value != "none" {
			return fmt.Errorf(`there is no preset %q; write base=cloudycluster, or list your own as in "base 3 x e2-standard-2"`, value)
		}
	case "base_type":
		p.baseType = value
	case "filesystems":
		p.fileSystems, err = number(value)
	case "project":
		p.Project = quota.Scope(value)
	default:
		p.Region = gce.RegionOf(value)
		if !gce.IsZone(p.Region + "-a") {
			return fmt.Errorf("%q is no region; write one such as us-central1", value)
		}
	}
	return err
}

var (
	machineKeys = []string{"count", "type", "gpu", "gpus", "disk", "disk_type", "local_ssd", "spot", "ip", "name", "together"}
	gpuForms    = regexp.MustCompile(`(?i)^(?:(\d+) ?[x×*] ?|(\d+) )?([a-z][\w -]*?)(?: ?[:×*] ?(\d+)| x ?(\d+))?$`)
	diskForm    = regexp.MustCompile(`(?i)^(\d+(?:\.\d+)?) ?([gt]i?b?)?(?:[: ]([a-z][a-z -]*))?$`)
	wholeNumber = regexp.MustCompile(`^(\d{1,7})(?:[.,]0{1,2})?$`)
	blank       = []string{"", "-", "--", "none", "n/a", "na", "no"}
)

func number(text string) (quota.Amount, error) {
	m := wholeNumber.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return 0, fmt.Errorf("%q is no whole number up to 9999999; write it with digits only", text)
	}
	n, _ := strconv.Atoi(m[1])
	return quota.Amount(n), nil
}

func yesOrNo(text string) (bool, error) {
	switch {
	case slices.Contains([]string{"yes", "y", "true", "1", "x", "✓", "spot", "preemptible"}, text):
		return true, nil
	case slices.Contains(append([]string{"n", "false", "0", "standard", "on-demand", "on demand"}, blank...), text):
		return false, nil
	default:
		return false, fmt.Errorf("%q is neither yes nor no; write one of those", text)
	}
}

// set takes one of machineKeys.
func (m *Machines) set(key, text string) (err error) {
	text = strings.Join(strings.Fields(text), " ")
	value := strings.ToLower(text)
	none := slices.Contains(blank, value)
	switch {
	case key == "name":
		m.Name = text
	case key == "spot":
		m.Spot, err = yesOrNo(value)
	case key == "ip" && value != "":
		m.IPs, err = countOrYes(value)
		m.IPAssumed = false
	case none, key == "gpu" && value == "0":
	case key == "together":
		m.Together = text
	case key == "count":
		m.Count, err = number(value)
	case key == "type":
		m.Type = value
	case key == "gpus" && wholeNumber.MatchString(value), key == "gpu" && wholeNumber.MatchString(value):
		m.GPU.Count, err = number(value)
		if m.GPU.Count == 0 {
			m.GPU.Count = -1 // so that a model beside it counts for nothing
		}
	case key == "gpu", key == "gpus":
		err = m.setGPU(text)
	case key == "disk":
		err = m.addDisk(value)
	case key == "disk_type":
		m.diskType, err = gce.ParseDisk(value)
	case key == "local_ssd":
		m.SSDs, err = number(value)
	}
	return err
}

// countOrYes takes yes for 1, and no for 0.
func countOrYes(value string) (quota.Amount, error) {
	n, err := number(value)
	if err == nil {
		return n, nil
	}
	yes, err := yesOrNo(value)
	if yes {
		return 1, nil
	}
	return 0, err
}

// setGPU reads a model, with any count before or after it.
func (m *Machines) setGPU(text string) error {
	parts := gpuForms.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return fmt.Errorf("%q is no GPU; write its model and how many one machine has, as in gpu=v100:4", text)
	}
	model := parts[3]
	if m.GPU.Type != "" && m.GPU.Type != model {
		return fmt.Errorf("one machine takes one model of GPU, and this has both %s and %s; list the machines of each apart", m.GPU.Type, model)
	}
	m.GPU.Type = model
	count := cmp.Or(parts[1], parts[2], parts[4], parts[5])
	if count == "" {
		return nil
	}
	return m.set("gpus", count)
}

func (m *Machines) addDisk(value string) (err error) {
	const gbPerTB, largest = 1024, 65536
	parts := diskForm.FindStringSubmatch(wholeNumber.ReplaceAllString(value, "$1"))
	if parts == nil {
		return fmt.Errorf("%q is no disk; write its size in GB, as in disk=200 or disk=1TB:pd-ssd", value)
	}
	size, _ := strconv.ParseFloat(parts[1], 64)
	if strings.HasPrefix(parts[2], "t") {
		size *= gbPerTB
	}
	isFraction := size != float64(int(size))
	mayBeThousands := parts[2] == "" && strings.Contains(parts[1], ".")
	if size < 1 || size > largest || isFraction || mayBeThousands {
		return fmt.Errorf("the disk %q is no whole number of GB from 1 to %d; give the size of one disk, with digits only", value, largest)
	}
	disk := gce.Disk{SizeGB: quota.Amount(size)}
	if parts[3] != "" {
		disk.Type, err = gce.ParseDisk(parts[3])
	}
	m.Disks = append(m.Disks, disk)
	return err
}

// Types lists the machine types, to be looked up before Resolve.
func (p *Plan) Types() (names []string) {
	for _, m := range p.Machines {
		names = append(names, m.Type)
	}
	return names
}

// Resolve checks each type and GPU, and fills in what was left out.
func (p *Plan) Resolve(types gce.Catalogue) error {
	for i := range p.Machines {
		m := &p.Machines[i]
		err := m.resolve(types)
		if err != nil && m.where != "" {
			return fmt.Errorf("%s: %w", m.where, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Machines) resolve(types gce.Catalogue) error {
	if err := types.Check(m.Type); err != nil {
		return err
	}
	m.Description = types.Describe(m.Type)
	if err := m.checkCPUs(); err != nil {
		return err
	}
	gpu := m.GPU
	switch {
	case gpu.Count < 0, gpu.Type == "" && gpu.Count == m.Description.BuiltIn.Count:
		m.GPU = gce.GPU{}
	case gpu.Type == "" && gpu.Count > 0:
		return fmt.Errorf("%s has %d GPUs of no model; name one, as in gpu=v100:%[2]d", m.Type, gpu.Count)
	case gpu.Type != "":
		var err error
		m.GPU, err = types.Attach(m.Type, gpu.Type, gpu.Count)
		if err != nil {
			return err
		}
		m.GPUCountAssumed = gpu.Count == 0 && m.GPU.Count > 0
	}
	m.DiskAssumed = len(m.Disks) == 0
	if m.DiskAssumed {
		m.Disks = []gce.Disk{{SizeGB: DefaultDiskGB}}
	}
	for i, disk := range m.Disks {
		m.DiskTypeAssumed = m.DiskTypeAssumed || disk.Type+m.diskType == ""
		m.Disks[i].Type = cmp.Or(disk.Type, m.diskType, m.Description.DefaultDisk)
	}
	const mostSSDs = 32
	if m.SSDs > mostSSDs {
		return fmt.Errorf("one machine has at most %d local SSDs; give their number, and not their size", mostSSDs)
	}
	return nil
}

// Needs holds a resolved plan against the limits of a project in a region.
func (p *Plan) Needs(types gce.Catalogue, limits quota.CloudLimits) []quota.Need {
	base := quota.Amounts{}
	var workloads []quota.Workload
	for _, m := range p.Machines {
		vm := gce.VM{Type: m.Type, Spot: m.Spot, GPUs: []gce.GPU{m.GPU}, ExternalIPs: m.IPs}
		vm.Disks = slices.Concat(m.Disks, slices.Repeat([]gce.Disk{{Type: gce.LocalSSD}}, int(m.SSDs)))
		each, global, _ := vm.Use(types, gce.UsesStandard(limits, p.Project, p.Region)) // Resolve has checked the type
		each.Add(global)
		into := base
		if !m.Base {
			i := slices.IndexFunc(workloads, func(w quota.Workload) bool { return sameName(w.Name, m.Together) })
			if i < 0 {
				i = len(workloads)
				workloads = append(workloads, quota.Workload{Name: m.Together, Use: quota.Amounts{}})
			}
			into = workloads[i].Use
		}
		for metric, n := range each {
			if m.Count > 0 {
				into.Add(quota.Amounts{metric: n.Times(m.Count)})
			}
		}
	}
	return quota.Estimate(base, workloads, func(metric quota.Resource) (quota.CloudLimit, bool) {
		if gce.IsGlobal(metric) {
			return limits.Find(p.Project, quota.Global, metric)
		}
		return limits.Find(p.Project, p.Region, metric)
	})
}

// sameName passes over case, accents and marks. Taking two workloads for one errs high, which is the safer way.
func sameName(a, b string) bool {
	bare := func(name string) string {
		return strings.Map(func(r rune) rune {
			if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
				return -1
			}
			return unicode.ToLower(r)
		}, norm.NFKD.String(name))
	}
	return bare(a) == bare(b)
}

// Workloads counts those that run at different times.
func (p *Plan) Workloads() int {
	var names []string
	for _, m := range p.Machines {
		if !m.Base && !slices.ContainsFunc(names, func(name string) bool { return sameName(name, m.Together) }) {
			names = append(names, m.Together)
		}
	}
	return len(names)
}
