apiVersion: v2
name: upgrade-guard
description: A validating admission webhook that refuses OpenShift updates that would harm the cluster.
version: 0.1.0
appVersion: devel
