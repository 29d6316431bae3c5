package kube

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
)

// device is one that a driver offers through a ResourceSlice.
type device struct {
	driver string
	deviceTraits
	taken bool
	// holder is the pod that it was claimed for. It has no name if the claim is one that outlives its pods.
	holder Ref
}

// deviceStock has the devices of each node. Those that belong to no one node are under "".
type deviceStock map[string][]device

func (c *Cluster) readDevices() deviceStock {
	type deviceID struct{ driver, pool, name string }
	holders := map[deviceID]Ref{}
	for _, s := range c.spaces {
		for _, claim := range deviceClaims.in(c, s.name) {
			if claim.Status.Allocation == nil {
				continue
			}
			holder := Ref{Kind: Pod, Namespace: quota.Scope(s.name)}
			if owner := metav1.GetControllerOf(claim); owner != nil && Kind(owner.Kind) == Pod {
				holder.Name = owner.Name
			}
			for _, result := range claim.Status.Allocation.Devices.Results {
				if !result.AdminAccess {
					holders[deviceID{result.Driver, result.Pool, result.Device}] = holder
				}
			}
		}
	}
	all := deviceSlices.in(c, "")
	newest := map[deviceID]int64{} // only the latest generation of a pool counts
	for _, slice := range all {
		pool := deviceID{driver: slice.Spec.Driver, pool: slice.Spec.Pool.Name}
		newest[pool] = max(newest[pool], slice.Spec.Pool.Generation)
	}
	stock := deviceStock{}
	for _, slice := range all {
		spec := slice.Spec
		if spec.Pool.Generation < newest[deviceID{driver: spec.Driver, pool: spec.Pool.Name}] {
			continue
		}
		for _, listed := range spec.Devices {
			d := device{driver: spec.Driver, deviceTraits: listed.deviceTraits}
			if !reflect.ValueOf(listed.Basic).IsZero() {
				d.deviceTraits = listed.Basic
			}
			d.holder, d.taken = holders[deviceID{spec.Driver, spec.Pool.Name, listed.Name}]
			stock[spec.NodeName] = append(stock[spec.NodeName], d)
		}
	}
	return stock
}

// A selector is an expression in CEL. Those that drivers ship only compare a driver or an attribute with a text, and the
// whole language would add many megabytes to the program. So only such terms are read, joined by "&&".
var (
	driverTerm    = regexp.MustCompile(`^device\.driver\s*==\s*['"]([^'"\\]*)['"]$`)
	attributeTerm = regexp.MustCompile(`^device\.attributes\[['"]([^'"\\]+)['"]\]\.(\w+)\s*==\s*['"]([^'"\\]*)['"]$`)
)

// deviceTest lets through every device that some selectors might pick.
type deviceTest []func(device) bool

func (test deviceTest) passes(d device) bool {
	return !slices.ContainsFunc(test, func(term func(device) bool) bool { return !term(d) })
}

// testOf also reports whether it has understood all of the selectors.
func testOf(selectors []deviceSelector) (test deviceTest, isExact bool) {
	isExact = true
	for _, selector := range selectors {
		expression := selector.CEL.Expression
		if strings.Contains(expression, "||") || strings.ContainsAny(expression, "?!") {
			isExact = false // no part of it need hold by itself
			continue
		}
		for term := range strings.SplitSeq(expression, "&&") {
			term = strings.TrimSpace(term)
			if m := driverTerm.FindStringSubmatch(term); m != nil {
				test = append(test, func(d device) bool { return d.driver == m[1] })
			} else if m := attributeTerm.FindStringSubmatch(term); m != nil {
				test = append(test, func(d device) bool { return d.hasAttribute(m[1], m[2], m[3]) })
			} else {
				isExact = false
			}
		}
	}
	return test, isExact
}

// hasAttribute takes a name without a domain to be in the driver's own.
func (d device) hasAttribute(domain, name, text string) bool {
	value := d.Attributes[domain+"/"+name].String
	if value == nil && domain == d.driver {
		value = d.Attributes[name].String
	}
	return value != nil && *value == text
}

// classSuffix makes a resource of a DeviceClass, which is also the line of a quota that counts its devices.
const classSuffix = ".deviceclass.resource.k8s.io/devices"

// IsClaimedDevice reports whether a resource stands for the devices of a DeviceClass.
func IsClaimedDevice(r quota.Resource) bool { return strings.HasSuffix(string(r), classSuffix) }

// IsDevice reports whether a resource is one that a vendor's driver offers, such as a GPU.
func IsDevice(r quota.Resource) bool { return strings.Contains(string(r), "/") }

// claimableDevices counts the devices of each class on all nodes, and those of them that no claim holds.
func (c *Cluster) claimableDevices() (all, free quota.Amounts) {
	all, free = quota.Amounts{}, quota.Amounts{}
	for _, class := range deviceClasses.in(c, "") {
		test, isExact := testOf(class.Spec.Selectors)
		if !isExact || !c.sees(deviceClaims.kind) && c.Live {
			continue
		}
		r := quota.Resource(class.Name + classSuffix)
		for _, devices := range c.devices() {
			for _, d := range devices {
				if !test.passes(d) {
					continue
				}
				all[r]++
				if !d.taken {
					free[r]++
				}
			}
		}
	}
	return all, free
}
