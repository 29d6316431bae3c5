// Package gce knows which of Google Compute Engine's quotas a virtual machine draws on, and how much.
package gce

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider/vm"
)

// machineType is what a type's name tells.
type machineType struct {
	family   string
	cpus     quota.Amount
	gpuModel string
	gpus     quota.Amount
	partGPU  bool         // it has only a part of its one GPU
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
		"a3-ultragpu": {gpuModel: h200, cpus: 28, ssds: 4},
		"a4-highgpu":  {gpuModel: "NVIDIA_B200", cpus: 28, ssds: 4},
		"a4x-highgpu": {gpuModel: "NVIDIA_GB200", cpus: 35},
		"a4x-maxgpu":  {gpuModel: "NVIDIA_GB300", cpus: 36},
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
		t.partGPU = t.cpus == 6 || t.cpus == 12 || t.cpus == 24
		if t.partGPU {
			t.gpus = 1
		}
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
	if !t.partGPU {
		t.gpus = shape.GPU.Count
	}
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
