package layout

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/patch"
)

// rangesBetween lists the LimitRanges that differ in more than their max, which changesBetween covers.
func rangesBetween(old, fresh output) []kube.RangeChange {
	var changes []kube.RangeChange
	for _, o := range fresh.objects {
		earlier, _ := old.get(o.objectID)
		if o.kind == rangeKind && !maps.Equal(earlier.linesBesideMax(), o.linesBesideMax()) {
			changes = append(changes, kube.RangeChange{Namespace: o.namespace, Name: o.name, Limits: o.rangeItems()})
		}
	}
	for _, o := range old.objects {
		_, stays := fresh.get(o.objectID)
		if o.kind == rangeKind && !stays && len(o.linesBesideMax()) > 0 {
			changes = append(changes, kube.RangeChange{Namespace: o.namespace, Name: o.name})
		}
	}
	return changes
}

func (o object) linesBesideMax() map[string]string {
	lines := o.lines()
	maps.DeleteFunc(lines, func(name, _ string) bool { return strings.Contains(name, ".max.") || strings.HasSuffix(name, ".type") })
	return lines
}

func (o object) rangeItems() []corev1.LimitRangeItem {
	var items []corev1.LimitRangeItem
	for _, item := range o.Get("spec", "limits").Items() {
		items = append(items, corev1.LimitRangeItem{
			Type:                 corev1.LimitType(item.Get("type").Text()),
			Min:                  quantitiesIn(item.Get("min")),
			Max:                  quantitiesIn(item.Get("max")),
			Default:              quantitiesIn(item.Get("default")),
			DefaultRequest:       quantitiesIn(item.Get("defaultRequest")),
			MaxLimitRequestRatio: quantitiesIn(item.Get("maxLimitRequestRatio")),
		})
	}
	return items
}

func quantitiesIn(mapping *patch.Node) corev1.ResourceList {
	list := corev1.ResourceList{}
	for _, name := range mapping.Keys() {
		if quantity, err := resource.ParseQuantity(mapping.Get(name).Text()); err == nil {
			list[corev1.ResourceName(name)] = quantity
		}
	}
	return list
}
