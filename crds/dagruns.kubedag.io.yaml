# Generated from controller/kubedag_controller/resources by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dagruns.kubedag.io
spec:
  group: kubedag.io
  scope: Namespaced
  names:
    kind: DAGRun
    plural: dagruns
    singular: dagrun
    categories:
    - kubedag
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: DAG
      type: string
      jsonPath: .spec.dag
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Progress
      type: string
      jsonPath: .status.progress
    - name: Duration
      type: string
      jsonPath: .status.duration
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.message
    schema:
      openAPIV3Schema:
        description: One run of a DAG. It keeps the version of the DAG that it began with.
        type: object
        required:
        - spec
        properties:
          spec:
            properties:
              dag:
                description: The name of a DAG in this namespace.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              conf:
                description: 'Values for the DAG''s params: an object, or its JSON as text, which keeps key order, 1.0 and
                  very large integers as they are.'
                x-kubernetes-preserve-unknown-fields: true
              logicalDate:
                format: date-time
                type: string
                description: 'The date that the run is about, such as 2026-01-02T00:00:00Z. Default: its creation time.'
              dataInterval:
                properties:
                  start:
                    description: Its beginning.
                    format: date-time
                    type: string
                  end:
                    description: Its end.
                    format: date-time
                    type: string
                required:
                - start
                - end
                type: object
                description: 'The period that the run is about. Default: what the DAG''s schedule gives for the date.'
              runId:
                maxLength: 250
                minLength: 1
                type: string
                description: 'The id that tasks see. Default: the resource''s name.'
            required:
            - dag
            type: object
            description: What to run. It cannot be changed.
            x-kubernetes-validations:
            - rule: self == oldSelf
              message: 'a DAGRun cannot be changed: create a new one'
          status:
            properties:
              phase:
                description: Where the run stands.
                enum:
                - Pending
                - Running
                - Succeeded
                - Failed
                type: string
              message:
                type: string
                description: Why it failed, or what it waits for.
              progress:
                type: string
                description: Finished instances out of those known so far.
              startedAt:
                type: string
                description: When it began.
                format: date-time
              endedAt:
                type: string
                description: When it ended.
                format: date-time
              duration:
                type: string
                description: How long it took.
              tasks:
                description: Up to 100 tasks; failed and active ones are kept first.
                items:
                  properties:
                    id:
                      description: The task.
                      type: string
                    states:
                      additionalProperties:
                        type: integer
                      description: How many of its instances are in each state.
                      type: object
                  required:
                  - id
                  - states
                  type: object
                type: array
              failures:
                description: The first 10 instances that failed.
                items:
                  properties:
                    task:
                      description: The task.
                      type: string
                    index:
                      description: 'Which instance: one entry per enclosing expansion.'
                      items:
                        type: integer
                      type: array
                    message:
                      description: The error's first line.
                      type: string
                  required:
                  - task
                  - message
                  type: object
                type: array
              late:
                description: The first 10 deadlines and SLAs that it missed.
                items:
                  type: string
                type: array
              logicalDate:
                type: string
                description: The date that it is about.
              conditions:
                description: 'Accepted: the DAG and params are valid. Complete or Failed: the run has ended, as for a Job.'
                items:
                  properties:
                    type:
                      description: What is stated.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      type: string
                    reason:
                      description: Why, as one fixed word for programs.
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    lastTransitionTime:
                      description: When status last changed.
                      format: date-time
                      type: string
                    observedGeneration:
                      type: integer
                      description: The generation of the resource that this is about.
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
            required:
            - phase
            type: object
            description: A summary of the run.
