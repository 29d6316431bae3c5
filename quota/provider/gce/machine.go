// Package gce knows which of Google Compute Engine's quotas a virtual machine draws on, and how much.
package gce

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider/vm"
)

// LocalSSD is the Type of a local disk, whose size is fixed.
const LocalSSD = "local-ssd"

const localSSDSizeGB = 375

// machineType is what a type's name tells.
type machineType struct {
	family   string
	cpus     quota.Amount
	gpuModel string
	gpus     quota.Amount
	ssds     quota.Amount // local ones that come with it
}

// cpuMetric is empty where the GPUs' quota is enough. A series that is not known has a quota of its family.
func (t machineType) cpuMetric() quota.Resource {
	metric := cpuMetric(t.family)
	if metric != "" || t.gpus > 0 {
		return metric
	}
	return WithFamily(familyCPUs, t.family)
}

var (
	customType = regexp.MustCompile(`^(?:([a-z][a-z0-9]*)-)?custom-(\d{1,4})-\d+(?:-ext)?$`)
	namedType  = regexp.MustCompile(`^([a-z][a-z0-9]*)-([a-z]+)-(\d{1,4})(g?)(?:-[a-z0-9-]+)?$`)
	sharedCore = map[string]quota.Amount{"f1-micro": 1, "g1-small": 1, "e2-micro": 2, "e2-small": 2, "e2-medium": 2}

	// builtInGPUs gives, for the types whose name counts GPUs, the model and the vCPUs and local SSDs that come with each GPU.
	builtInGPUs = map[string]machineType{
		"a2-highgpu":  {gpuModel: "NVIDIA_A100", cpus: 12},
		"a2-megagpu":  {gpuModel: "NVIDIA_A100", cpus: 6},
		"a2-ultragpu": {gpuModel: "NVIDIA_A100_80GB", cpus: 12, ssds: 1},
		"a3-highgpu":  {gpuModel: "NVIDIA_H100", cpus: 26, ssds: 2},
		"a3-edgegpu":  {gpuModel: "NVIDIA_H100", cpus: 26, ssds: 2},
		"a3-megagpu":  {gpuModel: "NVIDIA_H100_MEGA", cpus: 26, ssds: 2},
	}
	l4sByCPUs = map[quota.Amount]quota.Amount{4: 1, 8: 1, 12: 1, 16: 1, 24: 2, 32: 1, 48: 4, 96: 8}
)

func parseType(name string) (machineType, error) {
	name = path.Base(name)
	if cpus, ok := sharedCore[name]; ok {
		return machineType{family: name[:2], cpus: cpus}, nil
	}
	unknown := fmt.Errorf("machine type %q is not known", name)
	custom := customType.FindStringSubmatch(name)
	named := namedType.FindStringSubmatch(name)
	var t machineType
	switch {
	case custom != nil:
		t = machineType{family: cmp.Or(custom[1], "n1"), cpus: digitsOf(custom[2])}
	case named == nil:
		return t, unknown
	case named[4] == "g": // the name counts GPUs
		each, ok := builtInGPUs[named[1]+"-"+named[2]]
		if !ok {
			return t, unknown
		}
		gpus := digitsOf(named[3])
		return machineType{family: named[1], cpus: each.cpus * gpus, gpuModel: each.gpuModel, gpus: gpus, ssds: each.ssds * gpus}, nil
	default:
		t = machineType{family: named[1], cpus: digitsOf(named[3])}
	}
	switch t.family {
	case "g2":
		t.gpuModel = "NVIDIA_L4"
		t.gpus = l4sByCPUs[t.cpus]
	case "g4":
		const cpusForEach = 48
		t.gpuModel = "NVIDIA_RTX_PRO_6000"
		t.gpus = t.cpus / cpusForEach
	}
	if strings.HasSuffix(name, "-lssd") {
		t.ssds = bundledSSDs[t.family][t.cpus]
	}
	if t.cpus == 0 || t.gpus == 0 && cpuMetric(t.family) == "" {
		return t, unknown
	}
	return t, nil
}

// digitsOf is for what a pattern has matched as a short number.
func digitsOf(text string) quota.Amount {
	n, _ := strconv.Atoi(text)
	return quota.Amount(n)
}

// typeOf goes by Google's word where it has that, and else by the name.
func typeOf(types vm.Catalogue, name string) (machineType, error) {
	t, err := parseType(name)
	shape, confirmed := types[path.Base(name)]
	if !confirmed {
		return t, err
	}
	t.family, _, _ = strings.Cut(path.Base(name), "-")
	t.cpus = shape.CPUs
	t.ssds = shape.LocalSSDs
	t.gpus = shape.GPU.Count
	if t.gpuModel == "" {
		t.gpuModel = modelOf(shape.GPU.Type)
	}
	return t, nil
}

// modelOf writes nvidia-tesla-t4 as a quota's name has it. Only the A100's size is part of that.
func modelOf(gpuType string) string {
	_, model := path.Split(gpuType)
	model = strings.Replace(model, "nvidia-tesla-", "nvidia-", 1)
	if !strings.Contains(model, "a100") {
		model = memorySuffix.ReplaceAllString(model, "")
	}
	return strings.ToUpper(strings.ReplaceAll(model, "-", "_"))
}

var memorySuffix = regexp.MustCompile(`-\d+gb$`)

// Use returns what one machine takes of Google's quotas. A spot machine draws on the PREEMPTIBLE_ ones, except where
// its project was never granted one, and so uses the standard quota in its place.
func Use(m vm.Machine, site vm.Site) (vm.Use, error) {
	t, err := typeOf(site.Types, m.Type)
	if err != nil {
		return vm.Use{}, err
	}
	regional := quota.Amounts{}
	global := quota.Amounts{allCPUs: t.cpus}
	charge := func(standard, preemptible quota.Resource, n quota.Amount) {
		metric := standard
		if m.Spot && preemptible != "" && !neverGranted(site, preemptible) {
			metric = preemptible
		}
		if metric != "" && n > 0 {
			regional.Add(quota.Amounts{metric: n})
		}
	}
	chargeGPUs := func(model string, n quota.Amount) {
		if n > 0 {
			charge(gpuMetric(model), quota.Resource(preemptiblePrefix+model+"_GPUS"), n)
			global.Add(quota.Amounts{allGPUs: n})
		}
	}
	charge(instances, "", 1)
	charge(addresses, "", m.ExternalIPs)
	standard := t.cpuMetric()
	if standard != "" {
		charge(standard, preemptibleCPUs, t.cpus)
	}
	chargeGPUs(t.gpuModel, t.gpus)
	for _, gpu := range m.GPUs {
		if t.gpus == 0 { // built-in GPUs may be listed as well, and count once
			chargeGPUs(modelOf(gpu.Type), gpu.Count)
		}
	}
	var ssds quota.Amount
	for _, disk := range m.Disks {
		if path.Base(disk.Type) == LocalSSD {
			ssds++
		} else {
			charge(diskMetrics[path.Base(cmp.Or(disk.Type, defaultDisk(t.family)))], "", disk.SizeGB)
		}
	}
	// Those that come with the type may be listed as well, and count once.
	charge(WithFamily(familyLocalSSD, t.family), preemptibleLocalSSD, max(ssds, t.ssds)*localSSDSizeGB)
	return vm.Use{Regional: regional, Global: global}, nil
}

func defaultDisk(family string) string {
	switch {
	case slices.Contains([]string{"c3", "c3d", "m3", "g2", "h3", "a3"}, family):
		return "pd-balanced"
	case slices.Contains(plainCPUs, family), slices.Contains(ownCPUs, family), family == "a2":
		return "pd-standard"
	default:
		return "hyperdisk-balanced"
	}
}
