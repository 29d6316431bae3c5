package taskcluster

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// The generator makes a launch configuration of each of a pool's places and machine types. It gives each of them the
// maxCapacity under worker-manager-config, and worker-manager holds each to that.

const managerKey = "worker-manager-config"

// launchConfig is one instance type in one place.
type launchConfig struct {
	instance *patch.Node
	// attributes are all that a switch on its cap can go by. The pool's own are not among them.
	attributes attributes
}

// bound adds up the caps of a pool's launch configurations. It is 0 unless all of them are known, and each has one.
func (e environment) bound(p pool, defaults *patch.Node) (quota.Amount, error) {
	const capKey = "maxCapacity"
	r := instanceReader{attributes: p.attributes}
	shared := cmp.Or(r.get(p.config, managerKey).Get(capKey), defaults.Get(managerKey, capKey))
	capOf := func(instance *patch.Node) *patch.Node { return cmp.Or(instance.Get(managerKey, capKey), shared) }
	googleOrAWS, _ := p.instanceTypes() // for a pool on Google, machines has told of an error
	instances := slices.Concat(googleOrAWS.Items(), p.config.Get("vmSizes").Items())
	if !slices.ContainsFunc(instances, func(instance *patch.Node) bool { return capOf(instance) != nil }) {
		return 0, nil
	}
	var sum quota.Amount
	for _, l := range e.launchConfigs(p, instances, &r) {
		most, _, err := l.attributes.resolve(capOf(l.instance))
		if err != nil || most.Null() {
			return 0, err
		}
		// The last machine may overshoot.
		sum = sum.Plus(r.number(capKey+" under "+managerKey, most).RoundUp(r.slots(p, l.instance)))
	}
	return sum, r.err
}

// launchConfigs tells the cloud by the key that names an instance's type.
func (e environment) launchConfigs(p pool, instances []*patch.Node, r *instanceReader) []launchConfig {
	regions := r.get(p.config, "regions").Texts()
	var configs []launchConfig
	for _, instance := range instances {
		var places []attributes
		switch {
		case instance.Get("machine_type") != nil:
			machineType, _ := p.attributes.fill(r.get(instance, "machine_type")) // machines has filled it before
			places = e.onGoogle(regions, machineType)
		case instance.Get("instanceType") != nil:
			places = e.onAWS(regions, r.get(instance, "instanceType").Text())
		default:
			places = onAzure(p.id, r.get(p.config, "locations").Texts(), r.get(instance, "vmSize").Text())
		}
		for _, place := range places {
			configs = append(configs, launchConfig{instance, place})
		}
	}
	return configs
}

func (e environment) onGoogle(regions []string, machineType string) (places []attributes) {
	for _, region := range regions {
		for _, zone := range e.zonesWith(region, machineType) {
			places = append(places, attributes{"region": patch.Scalar(region), "zone": patch.Scalar(zone), "machineType": patch.Scalar(machineType)})
		}
	}
	return places
}

func (e environment) onAWS(regions []string, instanceType string) (places []attributes) {
	zones := e.node.Get("aws_config", "availability-zones", "by-region")
	rules := e.node.Get("aws_config", "invalid-instances").Items()
	family, _, _ := strings.Cut(instanceType, ".")
	for _, region := range regions {
		for _, zone := range cmp.Or(zones.Get(region), zones.Get(defaultKey)).Texts() {
			rulesItOut := func(rule *patch.Node) bool {
				return slices.Contains(rule.Get("zones").Texts(), zone) && slices.Contains(rule.Get("families").Texts(), family)
			}
			if !slices.ContainsFunc(rules, rulesItOut) {
				places = append(places, attributes{"availabilityZone": patch.Scalar(zone), "instanceType": patch.Scalar(instanceType)})
			}
		}
	}
	return places
}

func onAzure(id quota.Scope, locations []string, size string) (places []attributes) {
	for _, location := range locations {
		places = append(places, attributes{"location": patch.Scalar(location), "vmSize": patch.Scalar(size), "pool-id": patch.Scalar(string(id))})
	}
	return places
}
