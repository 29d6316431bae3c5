package gce

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/provider/vm"
)

const (
	upTo96 = "2 4 8 16 32 48 64 80 96"
	usual  = "standard highmem highcpu"
)

// predefined lists the sizes of each series' profiles. A series that is not here is taken at its name.
var predefined = map[string][][2]string{
	"n1":  {{"standard", "1"}, {usual, "2 4 8 16 32 64 96"}, {"megamem", "96"}, {"ultramem", "40 80 160"}},
	"e2":  {{usual, "2 4 8 16"}, {"standard highcpu", "32"}},
	"n2":  {{usual, upTo96}, {"standard highmem", "128"}},
	"n2d": {{usual, upTo96}, {"standard highcpu", "128 224"}},
	"n4":  {{usual, "2 4 8 16 32 48 64 80"}},
	"t2d": {{"standard", "1 2 4 8 16 32 48 60"}},
	"t2a": {{"standard", "1 2 4 8 16 32 48"}},
	"c2":  {{"standard", "4 8 16 30 60"}},
	"c2d": {{usual, "2 4 8 16 32 56 112"}},
	"c3":  {{usual, "4 8 22 44 88 176 192"}},
	"c3d": {{usual, "4 8 16 30 60 90 180 360"}},
	"c4":  {{usual, "2 4 8 16 24 32 48 96 144 192 288"}},
	"c4a": {{usual, "1 2 4 8 16 32 48 64 72 96"}},
	"c4d": {{usual, "2 4 8 16 32 48 64 96 192 384"}},
	"h3":  {{"standard", "88"}},
	"m1":  {{"megamem", "96"}, {"ultramem", "40 80 160"}},
	"m2":  {{"ultramem", "208 416"}, {"megamem hypermem", "416"}},
	"m3":  {{"ultramem", "32 64 128"}, {"megamem", "64 128"}},
	"g2":  {{"standard", "4 8 12 16 24 32 48 96"}},
	"g4":  {{"standard", "6 12 24 48 96 192 384"}},
	"a2":  {{"highgpu ultragpu", "1g 2g 4g 8g"}, {"megagpu", "16g"}},
	"a3":  {{"highgpu", "1g 2g 4g 8g"}, {"megagpu edgegpu ultragpu", "8g"}},
	"a4":  {{"highgpu", "8g"}},
	"a4x": {{"highgpu", "4g"}, {"maxgpu", "4g-metal"}},
}

// customSizes is the most vCPUs of a custom type, for the series that have those.
var customSizes = map[string]quota.Amount{"n1": 96, "n2": 128, "n2d": 224, "e2": 32, "n4": 80, "n4a": 64, "n4d": 96, "g2": 96}

// bundledSSDs is how many local disks come with an -lssd type, by its vCPUs.
var bundledSSDs = map[string]map[quota.Amount]quota.Amount{
	"c3":  {4: 1, 8: 2, 22: 4, 44: 8, 88: 16, 176: 32},
	"c3d": {8: 1, 16: 1, 30: 2, 60: 4, 90: 8, 180: 16, 360: 32},
}

func predefinedNames() (names []string) {
	for family, groups := range predefined {
		for _, group := range groups {
			for profile := range strings.FieldsSeq(group[0]) {
				for size := range strings.FieldsSeq(group[1]) {
					names = append(names, family+"-"+profile+"-"+size)
				}
			}
		}
	}
	for name := range sharedCore {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// CheckType is for a name that a person typed. A slip such as n1-standard-7 would otherwise read as 7 vCPUs.
func CheckType(types vm.Catalogue, name string) error {
	name = path.Base(name) // a type may be given by its address
	_, confirmed := types[name]
	if confirmed {
		return nil
	}
	t, err := parseType(name)
	if err == nil && customType.MatchString(name) {
		return checkCustom(name, t)
	}
	names := predefinedNames()
	if err == nil && mayExist(name, t, names) {
		return nil
	}
	hint := input.Hint(name, names, `write it as "gcloud compute machine-types list" does, such as n2-standard-8`)
	return fmt.Errorf("the machine type %q is not known; %s", name, hint)
}

func checkCustom(name string, t machineType) error {
	validCount := t.cpus%2 == 0 || t.cpus == 1 && t.family == "n1"
	if validCount && t.cpus <= customSizes[t.family] {
		return nil
	}
	return fmt.Errorf("there is no machine type %q; custom types have an even number of vCPUs, as in n2-custom-6-24576, and only the N, E2 and G2 series have them", name)
}

// mayExist holds a name that is not a custom type's against the predefined ones.
func mayExist(name string, t machineType, names []string) bool {
	m := namedType.FindStringSubmatch(name)
	if m == nil || slices.Contains(names, name) {
		return true
	}
	profiles := strings.Fields(usual + " megamem ultramem hypermem")
	if predefined[t.family] == nil && slices.Contains(profiles, m[2]) {
		return true
	}
	base := m[1] + "-" + m[2] + "-" + m[3] + m[4]
	if !slices.Contains(names, base) {
		return false
	}
	suffix := strings.TrimPrefix(name, base)
	if suffix == "" {
		return true
	}
	isC3OrLater := t.family[0] == 'c' && t.family[1] > '2'
	return isC3OrLater && (suffix == "-lssd" || suffix == "-metal")
}

// attachable gives, for each GPU that can be added to an N1 machine, the most that one takes.
var attachable = map[string]quota.Amount{"v100": 8, "t4": 4, "p4": 4, "p100": 4, "t4-vws": 4, "p4-vws": 4, "p100-vws": 4}

// builtInto names a type that comes with each GPU that cannot be attached.
var builtInto = map[string]string{
	"l4": "g2-standard-4", "rtx-pro-6000": "g4-standard-48", "a100": "a2-highgpu-1g", "a100-80gb": "a2-ultragpu-1g",
	"h100": "a3-highgpu-8g", "h200": "a3-ultragpu-8g", "b200": "a4-highgpu-8g", "gb200": "a4x-highgpu-4g", "gb300": "a4x-maxgpu-4g-metal",
}

// Attach reads a GPU as people write it: v100, NVIDIA Tesla T4 or nvidia-tesla-p4. One that the machine has built in
// gives no GPU, and a count of 0 stands for as many as it has, or else one.
func Attach(types vm.Catalogue, machine, model string, count quota.Amount) (vm.GPU, error) {
	short := func(name string) string {
		name = strings.NewReplacer(" ", "-", "_", "-").Replace(strings.ToLower(strings.TrimSpace(name)))
		return strings.TrimPrefix(strings.TrimPrefix(name, "nvidia-"), "tesla-")
	}
	t, _ := typeOf(types, machine)
	most, can := attachable[short(model)]
	switch {
	case t.gpus > 0 && (count == 0 || count == t.gpus) && strings.HasPrefix(short(t.gpuModel), short(model)):
		return vm.GPU{}, nil
	case t.gpus > 0:
		return vm.GPU{}, fmt.Errorf("%s has %d %s built in, and takes no others; leave the GPU out", machine, t.gpus, t.gpuModel)
	case builtInto[short(model)] != "":
		return vm.GPU{}, fmt.Errorf("the GPU %q cannot be attached; it comes built into types such as %s", model, builtInto[short(model)])
	case !can:
		return vm.GPU{}, fmt.Errorf("the GPU %q is not known; write v100, t4, p4 or p100, or choose a machine type that has its GPUs built in", model)
	case t.family != "n1":
		return vm.GPU{}, fmt.Errorf("a %s can be attached only to an N1 machine, and %s is none; choose one such as n1-standard-8", short(model), machine)
	case count > most || count&(count-1) != 0:
		return vm.GPU{}, fmt.Errorf("one machine cannot take %d of the %s; give the number for each machine: 1, 2, 4 or, of the v100, 8", count, short(model))
	}
	return vm.GPU{Type: "nvidia-tesla-" + short(model), Count: max(count, 1)}, nil
}

// Description is what a machine comes to.
type Description struct {
	CPUs      quota.Amount
	BuiltIn   vm.GPU
	LocalSSDs quota.Amount // that come with it
	// UncountedSSDs is set where some come with it, and how many is not known.
	UncountedSSDs bool
	DefaultDisk   string
	SharedCore    bool
	NoCPUQuota    bool
	NoSSDQuota    bool
}

// Describe is for a type that CheckType has passed.
func Describe(types vm.Catalogue, name string) Description {
	t, _ := typeOf(types, name)
	_, confirmed := types[name]
	bundles := strings.HasSuffix(name, "lssd") || t.family[0] == 'z'
	return Description{
		CPUs: t.cpus, BuiltIn: vm.GPU{Type: t.gpuModel, Count: t.gpus}, LocalSSDs: t.ssds, UncountedSSDs: bundles && t.ssds == 0 && !confirmed,
		DefaultDisk: t.defaultDisk(), SharedCore: sharedCore[name] > 0, NoCPUQuota: t.cpuMetric() == "", NoSSDQuota: t.needsNoSSDQuota(),
	}
}
