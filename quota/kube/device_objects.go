package kube

// The objects of dynamic resource allocation, as far as they are kept. Each type reads v1, v1beta2 and v1beta1.

type (
	deviceClass   = custom[deviceClassSpec, struct{}]
	deviceSlice   = custom[sliceSpec, struct{}]
	deviceClaim   = custom[deviceClaimSpec, deviceClaimStatus]
	claimTemplate = custom[claimTemplateSpec, struct{}]
)

var (
	deviceClasses  = newKindReader[deviceClass](deviceFeed(global("DeviceClass", "", "deviceclasses")), "")
	deviceSlices   = newKindReader[deviceSlice](deviceFeed(global("ResourceSlice", "", "resourceslices")), "")
	deviceClaims   = newKindReader[deviceClaim](deviceFeed(sharedAmong("ResourceClaim", "", "resourceclaims")), "")
	claimTemplates = newKindReader[claimTemplate](deviceFeed(namespaced("ResourceClaimTemplate", "", "resourceclaimtemplates")), "")
)

func deviceFeed(f Feed) Feed { return customFeed(f, "resource.k8s.io", "v1", "v1beta2", "v1beta1") }

// DeviceDumpCommand adds the devices and their claims to a dump.
const DeviceDumpCommand = "kubectl get deviceclasses,resourceslices,resourceclaims,resourceclaimtemplates -A -o json >> cluster.json"

type deviceSelector struct {
	CEL struct {
		Expression string `json:"expression"`
	} `json:"cel"`
}

type deviceClassSpec struct {
	Selectors []deviceSelector `json:"selectors,omitempty"`
	// ExtendedResourceName lets a container ask for these devices as it would for those of a device plugin.
	ExtendedResourceName string `json:"extendedResourceName,omitempty"`
}

type sliceSpec struct {
	Driver string `json:"driver"`
	Pool   struct {
		Name       string `json:"name"`
		Generation int64  `json:"generation"`
	} `json:"pool"`
	NodeName string `json:"nodeName,omitempty"`
	Devices  []struct {
		Name string `json:"name"`
		deviceTraits
		Basic deviceTraits `json:"basic,omitzero"` // v1beta1
	} `json:"devices,omitempty"`
}

type deviceTraits struct {
	Attributes map[string]struct {
		String *string `json:"string,omitempty"`
	} `json:"attributes,omitempty"`
	Shareable bool `json:"allowMultipleAllocations,omitempty"`
	// Of these, it matters only whether there are any.
	Counters []struct{} `json:"consumesCounters,omitempty"`
	Taints   []struct{} `json:"taints,omitempty"`
}

type claimTemplateSpec struct {
	Spec deviceClaimSpec `json:"spec"`
}

type deviceClaimSpec struct {
	Devices struct {
		Requests []struct {
			Exactly      *exactRequest `json:"exactly,omitempty"`
			exactRequest               // v1beta1
		} `json:"requests,omitempty"`
		Constraints []struct{} `json:"constraints,omitempty"`
	} `json:"devices"`
}

type exactRequest struct {
	Class          string           `json:"deviceClassName,omitempty"`
	AllocationMode string           `json:"allocationMode,omitempty"`
	Count          int64            `json:"count,omitempty"`
	Selectors      []deviceSelector `json:"selectors,omitempty"`
	AdminAccess    bool             `json:"adminAccess,omitempty"`
}

type deviceClaimStatus struct {
	Allocation *struct {
		Devices struct {
			Results []struct {
				Driver      string `json:"driver"`
				Pool        string `json:"pool"`
				Device      string `json:"device"`
				AdminAccess bool   `json:"adminAccess,omitempty"`
			} `json:"results"`
		} `json:"devices"`
	} `json:"allocation,omitempty"`
}
