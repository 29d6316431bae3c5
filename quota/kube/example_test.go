package kube_test

import (
	"fmt"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

func ExampleCluster_Diagnose() {
	const dump = `
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Node, metadata: {name: worker}, status: {allocatable: {cpu: "8", memory: 16Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: other, namespace: team}, spec: {nodeName: worker, containers: [{name: main, resources: {requests: {memory: 10Gi}}}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: big, namespace: team}, spec: {containers: [{name: main, resources: {requests: {memory: 12Gi}}}]}}
`
	var cluster kube.Cluster
	if err := cluster.Add([]byte(dump)); err != nil {
		panic(err)
	}
	d, err := cluster.Diagnose(kube.Question{Job: cluster.Find("big")[0]})
	if err != nil {
		panic(err)
	}
	fmt.Println(d.Verdict, d.Blockers[0].Cause, quota.Bytes.Literal(d.LargestNow[quota.Memory]))
	// Output: waiting no-room-now 6Gi
}
