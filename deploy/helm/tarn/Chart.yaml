apiVersion: v2
name: tarn
description: An S3-compatible, erasure-coded object store for AI data
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.26.0-0"
