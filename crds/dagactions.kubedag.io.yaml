# Generated from controller/kubedag_controller/resources by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dagactions.kubedag.io
spec:
  group: kubedag.io
  scope: Namespaced
  names:
    kind: DAGAction
    plural: dagactions
    singular: dagaction
    categories:
    - kubedag
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Action
      type: string
      jsonPath: .status.action
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.message
    schema:
      openAPIV3Schema:
        description: One change to a run, a backfill, or an update of an asset. It is applied once.
        type: object
        required:
        - spec
        properties:
          spec:
            properties:
              cancel:
                properties:
                  run:
                    description: The DAGRun.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - run
                type: object
                description: Stop a run. Its teardowns still run, until a second cancel.
              retry:
                properties:
                  run:
                    description: The DAGRun.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  latest:
                    description: Go on with the DAG as it is now. The run must have ended.
                    type: boolean
                required:
                - run
                type: object
                description: Run again what failed or was stopped, and what follows it.
              clear:
                properties:
                  run:
                    description: The DAGRun.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  latest:
                    description: Go on with the DAG as it is now. The run must have ended.
                    type: boolean
                  task:
                    maxLength: 250
                    minLength: 1
                    type: string
                    description: 'A task or a group. Default: the whole run.'
                  index:
                    description: 'Which instance of a mapped task. Default: all.'
                    items:
                      minimum: 0
                      type: integer
                    maxItems: 64
                    type: array
                required:
                - run
                type: object
                description: Run a task or an instance again, and what follows it.
              mark:
                properties:
                  run:
                    description: The DAGRun.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  task:
                    description: A task or a group.
                    maxLength: 250
                    minLength: 1
                    type: string
                  index:
                    description: 'Which instance of a mapped task. Default: all.'
                    items:
                      minimum: 0
                      type: integer
                    maxItems: 64
                    type: array
                  state:
                    description: The state to give it.
                    enum:
                    - success
                    - failed
                    type: string
                required:
                - run
                - task
                - state
                type: object
                description: Give a task or an instance a state without running it.
              backfill:
                properties:
                  dag:
                    description: The DAG. It needs a schedule.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  from:
                    description: The earliest logical date.
                    type: string
                  to:
                    description: The latest logical date. A day without a time is all of it.
                    type: string
                  maxActiveRuns:
                    description: 'The most of its runs at once. Default: 4.'
                    minimum: 1
                    type: integer
                  rerun:
                    description: 'Which dates that already have a run to run again. Default: none.'
                    enum:
                    - none
                    - failed
                    - all
                    type: string
                  conf:
                    description: Values for the DAG's params.
                    x-kubernetes-preserve-unknown-fields: true
                  dryRun:
                    description: Only list the dates, in the status.
                    type: boolean
                required:
                - dag
                - from
                - to
                type: object
                description: Run a DAG for each of its ticks in a range of dates.
              emit:
                properties:
                  asset:
                    description: The asset's URI or name.
                    maxLength: 1500
                    minLength: 1
                    type: string
                  extra:
                    description: What the runs that it starts may want to know.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - asset
                type: object
                description: Say that an asset has been updated.
              restore:
                properties: {}
                type: object
                description: 'Bring back the runs of a lost cluster from the bucket: `{}`.'
            type: object
            description: Exactly one action. It cannot be changed.
            x-kubernetes-validations:
            - rule: self == oldSelf
              message: 'a DAGAction cannot be changed: create a new one'
          status:
            properties:
              phase:
                description: Where the action stands.
                enum:
                - Running
                - Succeeded
                - Failed
                type: string
              action:
                type: string
                description: Its kind and what it is about.
              message:
                type: string
                description: What it did, or why it could not.
              dates:
                description: 'For a dry run: the first 1,000 logical dates that would be run.'
                items:
                  type: string
                type: array
              endedAt:
                type: string
                description: When it ended.
                format: date-time
              conditions:
                description: 'Complete or Failed: the action has ended, as for a Job.'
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
            description: What came of it.
