package taskcluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce"
	"github.com/quotabot/quotabot/quota/patch"
)

// Machine is one instance type in one region.
type Machine struct {
	Region quota.Region
	Slots  quota.Amount
	VM     gce.VM
}

// environment is one entry of environments.yml. Its node is nil if there is no such file.
type environment struct {
	name string
	node *patch.Node
}

// machines lists what a pool may start on Google; a pool elsewhere has none.
func (e environment) machines(p pool) ([]Machine, error) {
	types, _, typesErr := p.attributes.resolve(p.config.Get("instance_types"))
	if len(types.Items()) == 0 && typesErr == nil { // an empty list also leaves them to the variant
		types, _, typesErr = p.attributes.resolve(p.attributes["instance_types"])
	}
	onGoogle := e.node.Get("worker_manager", "providers", p.provider, "implementation").Text() == "google"
	if e.node == nil {
		onGoogle = types.Get("0", "machine_type") != nil
	}
	if !onGoogle {
		return nil, nil
	}
	regions, _, regionsErr := p.attributes.resolve(p.config.Get("regions"))
	if err := cmp.Or(typesErr, regionsErr); err != nil {
		return nil, err
	}
	// Such a pool is merely unchecked, unless it ends the file: YAML that is cut short is mostly still valid.
	if p.last && (len(regions.Items()) == 0 || len(types.Items()) == 0 || p.capPath == nil) {
		return nil, fmt.Errorf("line %d: a pool on Google needs maxCapacity, regions and instance_types; is the file cut short?", p.config.Line())
	}
	var machines []Machine
	for _, instance := range types.Items() {
		m, err := readInstance(p, instance)
		if err != nil {
			return nil, err
		}
		for _, region := range regions.Texts() {
			if m.Region = quota.Region(region); e.offers(region, m.VM.Type) {
				machines = append(machines, m)
			}
		}
	}
	return machines, nil
}

func readInstance(p pool, instance *patch.Node) (Machine, error) {
	var firstErr error
	get := func(n *patch.Node, path ...string) *patch.Node {
		for _, key := range path {
			var err error
			n, _, err = p.attributes.resolve(n.Get(key))
			firstErr = cmp.Or(firstErr, err)
		}
		return n
	}
	number := func(name string, candidates ...*patch.Node) quota.Amount {
		n, err := count(cmp.Or(candidates...), name)
		firstErr = cmp.Or(firstErr, err)
		return n
	}
	const slots, size = "capacityPerInstance", "diskSizeGb"
	m := Machine{Slots: max(1, number(slots,
		get(instance, "worker-manager-config", slots), get(instance, slots), get(p.config, "worker-manager-config", slots)))}
	name, err := p.attributes.fill(get(instance, "machine_type"))
	m.VM = gce.VM{Type: name, Spot: get(instance, "scheduling").Text() != "standard", ExternalIPs: 1}
	if interfaces := get(instance, "networkInterfaces"); interfaces != nil {
		m.VM.ExternalIPs = 0
		for _, nic := range interfaces.Items() {
			m.VM.ExternalIPs += quota.Amount(len(nic.Get("accessConfigs").Items()))
		}
	}
	for _, gpu := range get(instance, "guestAccelerators").Items() {
		m.VM.GPUs = append(m.VM.GPUs, gce.GPU{
			Type: get(gpu, "acceleratorType").Text(), Count: number("acceleratorCount", get(gpu, "acceleratorCount")),
		})
	}
	for _, disk := range get(instance, "disks").Items() {
		m.VM.Disks = append(m.VM.Disks, gce.Disk{
			Type:   get(disk, "initializeParams", "diskType").Text(),
			SizeGB: number(size, get(disk, size), get(disk, "initializeParams", size)),
		})
	}
	return m, cmp.Or(firstErr, err)
}

// offers reports whether some zone of the region is left for a machine type after the invalid-instances rules.
func (e environment) offers(region, machineType string) bool {
	zones := e.node.Get("google_config", "zones", "by-region")
	if zones == nil {
		return true
	}
	parts := append(strings.SplitN(machineType, "-", 4), "", "", "")
	family, profile, suffix := parts[0], parts[1], parts[3]
	return slices.ContainsFunc(cmp.Or(zones.Get(region), zones.Get(defaultKey)).Texts(), func(zone string) bool {
		return !slices.ContainsFunc(e.node.Get("google_config", "invalid-instances").Items(), func(rule *patch.Node) bool {
			lists := func(key, value string) bool { return slices.Contains(rule.Get(key).Texts(), value) }
			return lists("zones", zone) && lists("families", family) &&
				(rule.Get("profiles") == nil || lists("profiles", profile)) && (rule.Get("suffixes") == nil || lists("suffixes", suffix))
		})
	})
}
