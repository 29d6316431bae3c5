package kube

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota/input"
)

// disguise gives other tenants' words made-up ones. One word always gets the same, so that what matched still does.
type disguise struct {
	own string
	// ownWords are those that the namespace's own objects have, and that therefore give nothing away.
	ownWords map[string]bool
	// placingKeys are further labels of nodes that decide where the namespace's pods may go.
	placingKeys map[string]bool
	// namespaces are the other tenants without their dashes, and theirWords the names of their jobs and claims, and their labels' values.
	namespaces, theirWords map[string]bool
	made                   map[string]string
}

var (
	token      = regexp.MustCompile(`\w(?:[\w.-]*\w)?`)
	jsonString = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"`)
)

func (c *Cluster) disguiseFor(own string) *disguise {
	d := &disguise{
		own: own, ownWords: map[string]bool{}, placingKeys: map[string]bool{},
		namespaces: map[string]bool{}, theirWords: map[string]bool{}, made: map[string]string{},
	}
	for _, f := range feeds {
		for object := range c.space(own).all(f) {
			d.learnOwn(object)
		}
	}
	for _, p := range c.space(own).objects[unreadKind] {
		for _, r := range unpackUnread(p).Spec.Roles {
			d.learnOwn(&corev1.Pod{ObjectMeta: r.Template.ObjectMeta, Spec: r.Template.Spec})
		}
	}
	d.learnShared(c)
	for _, namespace := range c.Namespaces() {
		isSystem := namespace == metav1.NamespaceDefault || strings.HasPrefix(string(namespace), "kube-")
		if string(namespace) != own && !isSystem {
			d.namespaces[strings.ReplaceAll(string(namespace), "-", "")] = true
			d.learnTheirs(c.space(string(namespace)))
		}
	}
	d.learnPlacingKeys(c)
	d.learnQueues(c, own)
	return d
}

func (d *disguise) learnOwn(object message) {
	for _, text := range messagesOf(object) {
		*text = "" // the cluster wrote it, and it may name anyone
	}
	spec := podSpecOf(object)
	if spec != nil {
		spec.NodeName = "" // likewise
	}
	fields, _ := json.Marshal(object) // Write reports what fails here
	for _, m := range jsonString.FindAllStringSubmatch(string(fields), -1) {
		d.ownWords[m[1]] = true
		for _, part := range token.FindAllString(m[1], -1) {
			d.ownWords[part] = true
		}
	}
}

// learnShared adds the words of the namespace itself, and of the RuntimeClasses that add to its pods.
func (d *disguise) learnShared(c *Cluster) {
	namespace := namespaces.get(c, "", d.own)
	if namespace != nil {
		d.learnOwn(namespace)
	}
	for _, class := range runtimeClasses.in(c, "") {
		if d.ownWords[class.Name] {
			d.learnOwn(class)
		}
	}
}

func (d *disguise) learnTheirs(s *space) {
	for _, p := range s.pods {
		d.theirWords[p.name] = true
		d.theirWords[p.ownerName] = true
		for _, label := range p.labels {
			d.theirWords[label[1]] = true
		}
	}
	for _, kind := range append(slices.Clone(jobKinds), claims.kind) {
		for _, p := range s.objects[kind] {
			d.theirWords[p.name] = true
		}
	}
}

func (d *disguise) learnPlacingKeys(c *Cluster) {
	nodeKeys := map[string]bool{}
	for _, n := range c.nodes {
		for key := range n.Labels {
			nodeKeys[key] = true
		}
		for _, p := range n.repelling {
			for _, term := range p.rare.repels {
				d.placingKeys[term.TopologyKey] = true
			}
		}
	}
	for _, volume := range volumes.in(c, "") {
		affinity := volume.Spec.NodeAffinity
		if (d.ownWords[volume.Name] || d.ownWords[volume.Spec.StorageClassName]) && affinity != nil && affinity.Required != nil {
			for _, key := range keysOf(affinity.Required.NodeSelectorTerms) {
				d.placingKeys[key] = true
			}
		}
	}
	asked := map[string]bool{}
	for _, f := range feeds {
		for object := range c.space(d.own).all(f) {
			spec := podSpecOf(object)
			if spec != nil {
				terms := requiredNodeTerms(&corev1.Pod{Spec: *spec})
				for _, key := range slices.AppendSeq(keysOf(terms), maps.Keys(spec.NodeSelector)) {
					asked[key] = true
				}
			}
		}
	}
	for key := range asked {
		for _, meant := range input.Nearest(key, slices.Collect(maps.Keys(nodeKeys))) {
			d.placingKeys[meant] = true
		}
	}
}

func keysOf(terms []corev1.NodeSelectorTerm) []string {
	var keys []string
	for _, term := range terms {
		for _, e := range term.MatchExpressions {
			keys = append(keys, e.Key)
		}
	}
	return keys
}

func (d *disguise) madeUp(sort, original string) string {
	key := sort + " " + original
	if d.made[key] == "" {
		d.made[key] = fmt.Sprintf("other-%s-%d", sort, len(d.made)+1)
	}
	return d.made[key]
}

func (d *disguise) namespace(name string) string {
	if name == d.own {
		return name
	}
	return d.madeUp("namespace", name)
}

// word disguises a key or value of another tenant's label.
func (d *disguise) word(word string) string {
	if word == "" || d.ownWords[word] {
		return word
	}
	return d.madeUp("name", word)
}

// names disguises each name in a text that has another tenant's namespace in it, as a node's may.
func (d *disguise) names(text string) string {
	return token.ReplaceAllStringFunc(text, func(word string) string {
		if d.holdsNamespace(word) {
			return d.word(word)
		}
		return word
	})
}

// resources disguises a device that is named after a tenant.
func (d *disguise) resources(list corev1.ResourceList) corev1.ResourceList {
	disguised := corev1.ResourceList{}
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if strings.Contains(string(name), "/") {
			disguised[corev1.ResourceName(d.names(string(name)))] = list[name]
		} else {
			disguised[name] = list[name]
		}
	}
	return disguised
}

// text is names, and also disguises the names of other tenants' jobs, and their labels.
func (d *disguise) text(text string) string {
	return token.ReplaceAllStringFunc(text, func(word string) string {
		if d.holdsNamespace(word) || d.theirWords[word] && !isCommon(word) {
			return d.word(word)
		}
		return word
	})
}

// holdsNamespace looks for one among the word's parts, which dots, dashes and underscores keep apart. A name may
// have lost its own dashes there, as "acme-bank" has in "gke-acmebank-1".
func (d *disguise) holdsNamespace(word string) bool {
	const mostParts = 20
	parts := strings.FieldsFunc(word, func(r rune) bool { return r == '-' || r == '.' || r == '_' })
	parts = parts[:min(len(parts), mostParts)]
	for from := range parts {
		for to := from + 1; to <= len(parts); to++ {
			name := strings.Join(parts[from:to], "")
			if d.namespaces[name] && !isCommon(name) {
				return true
			}
		}
	}
	return false
}

// commonWords are in the messages that answers are read from, and name nobody.
var commonWords = strings.Fields(`true false node nodes pod pods worker memory cpu gpu storage quota limit request group pool volume
	available default kubernetes io k8s karpenter autoscaler cluster name status spec template metadata`)

func isCommon(word string) bool {
	return strings.Trim(word, "0123456789.") == "" || slices.Contains(commonWords, strings.ToLower(word))
}
