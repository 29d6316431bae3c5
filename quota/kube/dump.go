package kube

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// DumpCommand writes a dump with everything that Add reads.
const DumpCommand = "kubectl get nodes,ns,pods,quota,limits,events,jobs,cronjobs,deploy,rs,sts,pvc,pv,sc,pc,runtimeclass -A -o json > cluster.json"

var errCutShort = errors.New("the dump is cut short; save it again with: " + DumpCommand)

// envelope is what every object and list has.
type envelope struct {
	Kind       string            `json:"kind"`
	APIVersion string            `json:"apiVersion"`
	Items      []json.RawMessage `json:"items"`
}

// Add reads what "kubectl get -o json" or "-o yaml" wrote: lists or single objects, one or several in a row, in
// UTF-8. Kinds that play no part are passed over.
func (c *Cluster) Add(data []byte) error {
	const peek = 4096
	data = separated(kubectlWarning.ReplaceAll(data, nil))
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), peek)
	decode := func(raw *json.RawMessage) error { return decoder.Decode(raw) }
	if start := bytes.TrimSpace(data); bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("[")) {
		strict := json.NewDecoder(bytes.NewReader(data))
		decode = func(raw *json.RawMessage) error { return strict.Decode(raw) }
	}
	for {
		var raw json.RawMessage
		err := decode(&raw)
		syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return errCutShort
		case errors.Is(err, io.EOF):
			return nil
		case isSyntax:
			line := 1 + bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n"))
			return fmt.Errorf("line %d is not valid JSON (%w); save the dump again with: %s", line, err, DumpCommand)
		case err != nil:
			return fmt.Errorf("the dump is damaged or cut short (%w); save it again with: %s", err, DumpCommand)
		}
		if err := c.addValue(raw, "", 0); err != nil {
			return err
		}
	}
}

// kubectlWarning gets into a dump that is saved with 2>&1.
var kubectlWarning = regexp.MustCompile(`\A(?:Warning: .*\n)+`)

// separated puts "---" between YAML lists that were appended to one file. Without it, the last would replace the rest.
func separated(data []byte) []byte {
	if bytes.Count(data, []byte("\napiVersion:")) == 0 {
		return data
	}
	var out []byte
	started := false
	for line := range bytes.Lines(data) {
		opens := bytes.HasPrefix(line, []byte("apiVersion:"))
		if opens && started {
			out = append(out, "---\n"...)
		}
		out, started = append(out, line...), opens || started && !bytes.HasPrefix(line, []byte("---"))
	}
	return out
}

// addValue takes a list or an object. The items of a list such as PodList need not say their kind.
func (c *Cluster) addValue(raw json.RawMessage, kind string, depth int) error {
	const deepest = 4
	var e envelope
	if len(raw) == 0 || string(raw) == "null" {
		return nil
	} else if raw[0] == '[' {
		e.Kind = "List"
		_ = json.Unmarshal(raw, &e.Items) // it has been decoded once already
	} else if err := json.Unmarshal(raw, &e); err != nil || depth > deepest {
		return fmt.Errorf("it holds something that is no Kubernetes object; save a dump with: %s", DumpCommand)
	}
	kind = cmp.Or(e.Kind, kind)
	if kind == "" || e.Items != nil && !strings.HasSuffix(kind, "List") {
		// kubectl writes a list's kind after its items, so YAML that is cut short can be valid but for this.
		return errCutShort
	}
	if itemKind, isList := strings.CutSuffix(kind, "List"); isList {
		for _, item := range e.Items {
			if err := c.addValue(item, itemKind, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	// Other projects reuse names such as Job and Node.
	if group, _, grouped := strings.Cut(e.APIVersion, "/"); grouped && strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") {
		return nil
	}
	if err := c.addObject(kind, e.APIVersion, raw); err != nil {
		return fmt.Errorf("a %s in it cannot be read (%w); save the dump again with: %s", kind, err, DumpCommand)
	}
	return nil
}

func (c *Cluster) addObject(kind, apiVersion string, raw []byte) error {
	switch kind {
	case "Node":
		return store(c, &c.nodes, raw, false)
	case "Namespace":
		return store(c, &c.namespaces, raw, false)
	case "PersistentVolume":
		return store(c, &c.volumes, raw, false)
	case "StorageClass":
		return store(c, &c.storageClasses, raw, false)
	case "RuntimeClass":
		return store(c, &c.runtimeClasses, raw, false)
	case "PriorityClass":
		return store(c, &c.priorityClasses, raw, false)
	case "Pod":
		return store(c, &c.pods, raw, true)
	case "ResourceQuota":
		return store(c, &c.quotas, raw, true)
	case "LimitRange":
		return store(c, &c.limitRanges, raw, true)
	case "PersistentVolumeClaim":
		return store(c, &c.claims, raw, true)
	case "Job":
		return store(c, &c.jobs, raw, true)
	case "CronJob":
		return store(c, &c.cronJobs, raw, true)
	case "Deployment":
		return store(c, &c.deployments, raw, true)
	case "ReplicaSet":
		return store(c, &c.replicaSets, raw, true)
	case "StatefulSet":
		return store(c, &c.statefulSets, raw, true)
	case "Event":
		if strings.HasPrefix(apiVersion, "events.k8s.io/") {
			raw = []byte(strings.NewReplacer(`"regarding":`, `"involvedObject":`, `"note":`, `"message":`).Replace(string(raw)))
		}
		return store(c, &c.events, raw, true)
	default:
		return nil
	}
}

func store[T any, P interface {
	*T
	metav1.Object
}](c *Cluster, into *objects[P], raw []byte, namespaced bool) error {
	object := P(new(T))
	if err := json.Unmarshal(raw, object); err != nil {
		return err
	}
	if object.GetName() == "" {
		return errors.New("it has no name")
	}
	if namespaced && object.GetNamespace() == "" {
		object.SetNamespace(metav1.NamespaceDefault)
	}
	object.SetManagedFields(nil)
	if *into == nil {
		*into = objects[P]{}
	}
	(*into)[objectKey{object.GetNamespace(), object.GetName()}] = object
	c.notice(object)
	return nil
}

// notice moves AsOf up to the times that an object mentions.
func (c *Cluster) notice(object metav1.Object) {
	times := []time.Time{object.GetCreationTimestamp().Time}
	switch o := object.(type) {
	case *corev1.Event:
		times = append(times, eventTime(o))
	case *corev1.Node:
		for _, condition := range o.Status.Conditions {
			times = append(times, condition.LastHeartbeatTime.Time)
		}
	case *corev1.Pod:
		for _, condition := range o.Status.Conditions {
			times = append(times, condition.LastTransitionTime.Time)
		}
	}
	for _, t := range times {
		if t.After(c.AsOf) {
			c.AsOf = t.UTC()
		}
	}
}

// Empty reports whether no node, job or limit has been read.
func (c *Cluster) Empty() bool { return len(c.nodes) == 0 && len(c.Namespaces()) == 0 }
