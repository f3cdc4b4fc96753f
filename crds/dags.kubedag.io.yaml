# Generated from controller/kubedag_controller/resources by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dags.kubedag.io
spec:
  group: kubedag.io
  scope: Namespaced
  names:
    kind: DAG
    plural: dags
    singular: dag
    categories:
    - kubedag
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Schedule
      type: string
      jsonPath: .status.schedule
    - name: Paused
      type: boolean
      jsonPath: .status.paused
    - name: Last-Result
      type: string
      jsonPath: .status.lastResult
    - name: Next-Run
      type: string
      jsonPath: .status.nextRun
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
    schema:
      openAPIV3Schema:
        description: 'A pipeline: tasks, and the order and values between them.'
        type: object
        required:
        - spec
        properties:
          spec:
            properties:
              schedule:
                type: string
                description: A cron expression or several with ; between them, a preset such as @daily, a period such as 30m
                  or 1mo, @once or @continuous. Without one, a DAGRun or assets run it.
              dates:
                description: 'Instead of a schedule: the very times at which to run.'
                items:
                  type: string
                type: array
              restrictToDates:
                description: A manual run's data interval is at the latest of dates.
                type: boolean
              timezone:
                description: 'The schedule''s time zone, such as Europe/Paris or +05:30. Default: UTC.'
                type: string
              dataIntervals:
                description: Each run is about the period that has just ended, and is dated by its start.
                type: boolean
              dataWindow:
                type: string
                description: Each run is about this much time before its tick, such as 7d, and is dated by its start.
              firstRunWithin:
                pattern: ^(([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d))+$
                x-kubernetes-int-or-string: true
                description: 'Without a startDate, a new DAG runs the tick before it if that is at most this old. Default:
                  a tenth of the time between ticks, and at least 5m.'
              startDate:
                type: string
                description: The schedule starts here.
              endDate:
                type: string
                description: No scheduled run has a later logical date.
              catchup:
                description: Run every tick that was missed, not only the latest.
                type: boolean
              resumeAfter:
                type: string
                description: The logical date of the last run that another scheduler made. Ticks go on from there.
              assets:
                description: 'Run when these have been updated: a name, {all: [...]} or {any: [...]}, at any depth.'
                x-kubernetes-preserve-unknown-fields: true
              assetNames:
                additionalProperties:
                  type: string
                description: The URI of each asset that also goes by a name.
                type: object
              maxActiveRuns:
                description: 'The most runs at once. Others wait their turn. Default: 16.'
                minimum: 1
                type: integer
              paused:
                type: boolean
                description: true stops the schedule and false resumes it. If it is left out, the DAG stays as it was.
              startPaused:
                description: Be paused when first applied.
                type: boolean
              requirements:
                description: Lines of a pip requirements file, which each Pod installs before it loads the DAG.
                items:
                  type: string
                type: array
              dagId:
                maxLength: 250
                minLength: 1
                type: string
                description: 'The id that tasks see. Default: the resource''s name.'
              description:
                type: string
                description: What it does, for people.
              doc:
                type: string
                description: More about it, in Markdown, which the UI shows.
              tags:
                description: Words to find it by.
                items:
                  type: string
                type: array
              maxActiveTasks:
                description: 'The most instances that one run runs at once. Default: 16.'
                minimum: 1
                type: integer
              runTimeout:
                pattern: ^(([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d))+$
                x-kubernetes-int-or-string: true
                description: Fail a run that lasts longer than this.
              deadlines:
                description: Times at which a run that has not ended is reported as late.
                items:
                  properties:
                    after:
                      description: How long the run may take to end.
                      pattern: ^(([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d))+$
                      x-kubernetes-int-or-string: true
                    since:
                      description: 'Counted from when. Default: created.'
                      enum:
                      - created
                      - logicalDate
                      type: string
                    at:
                      type: string
                      description: Count from this fixed time instead.
                  required:
                  - after
                  type: object
                type: array
              maxFailedRuns:
                minimum: 1
                type: integer
                description: Pause after this many runs in a row have failed.
              retention:
                properties:
                  runs:
                    minimum: 1
                    type: integer
                    description: 'How many ended runs to keep. Default: the chart''s, 100.'
                  age:
                    pattern: ^(([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d))+$
                    x-kubernetes-int-or-string: true
                    description: 'How long to keep an ended run. Default: the chart''s, 30d.'
                type: object
                description: When the runs that kubedag created are deleted.
              failFast:
                description: Stop the whole run, except teardowns, at the first failed task.
                type: boolean
              nativeTemplates:
                description: Templates give Python values instead of text.
                type: boolean
              params:
                description: Inputs that a run may set.
                items:
                  properties:
                    name:
                      description: The key under which a run's conf sets it and tasks read it.
                      maxLength: 250
                      minLength: 1
                      type: string
                    default:
                      x-kubernetes-preserve-unknown-fields: true
                      description: Its value unless a run's conf gives another.
                    required:
                      description: 'There is no default: every run must give a value.'
                      type: boolean
                    description:
                      type: string
                      description: What it means, for people.
                    schema:
                      description: 'A JSON Schema that the value must fit, such as {type: integer, minimum: 1}.'
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              defaults:
                properties:
                  image:
                    minLength: 1
                    type: string
                    description: 'An image with kubedag in it. Default: the runner image.'
                  resources:
                    properties:
                      requests:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: 'What the task needs, such as cpu: 500m.'
                        type: object
                      limits:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: 'What it may not exceed, such as memory: 2Gi.'
                        type: object
                    type: object
                    description: CPU, memory and devices of the task's container.
                  env:
                    description: Environment variables, added to those of the defaults.
                    items:
                      properties:
                        name:
                          description: The variable's name.
                          minLength: 1
                          type: string
                        value:
                          type: string
                          description: Its value, as text. $(NAME) is not expanded.
                        valueFrom:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: A Secret, ConfigMap or field to read, as in a Pod.
                      required: &id001
                      - name
                      type: object
                    type: array
                  serviceAccountName:
                    type: string
                    description: Run as this ServiceAccount, with its API token mounted. By default a task has no API token.
                  imagePullSecrets:
                    description: Secrets for pulling the image.
                    items:
                      properties:
                        name:
                          description: A Secret in the DAG's namespace.
                          type: string
                      required: &id002
                      - name
                      type: object
                    type: array
                  podTemplate:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: Pod metadata and spec to merge in. Lists of named things merge by name, and the task's container
                      is named task.
                  retries:
                    minimum: 0
                    type: integer
                    description: 'Further tries after a failure. Default: 0.'
                  retryDelay:
                    pattern: ^(([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d))+$
                    x-kubernetes-int-or-string: true
                    description: 'The pause before a retry. Default: 5m.'
                  retryBackoff:
                    minimum: 1
                    type: number
                    description: Multiply the pause by this after each try.
                  maxRetryDelay:
                    pattern: ^(([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d))+$
                    x-kubernetes-int-or-string: true
                    description: 'The longest pause that backoff reaches. Default: 1d.'
                  retryMemory:
                    properties:
                      max:
                        description: The most that the request and the limit are raised to, such as 8Gi.
                        x-kubernetes-int-or-string: true
                      factor:
                        description: 'What each retry multiplies them by. Default: 2.'
                        maximum: 100
                        minimum: 1
                        type: number
                    required: &id003
                    - max
                    type: object
                    description: Give each retry more memory than the try before.
                  disruptionRetries:
                    minimum: 0
                    type: integer
                    description: 'Further attempts after the Pod is evicted, deleted or lost, which use none of retries. Set
                      0 for a task that must never start twice. Default: 3.'
                  timeout:
                    pattern: ^(([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d))+$
                    x-kubernetes-int-or-string: true
                    description: Fail a try that runs longer than this.
                  priority:
                    type: integer
                    description: 'Higher ones start first, within a run and a pool. Default: 1.'
                  maxActive:
                    minimum: 1
                    type: integer
                    description: The most instances of the task that a run runs at once.
                  maxActiveAcrossRuns:
                    minimum: 1
                    type: integer
                    description: The same, over all of the DAG's runs.
                  pool:
                    minLength: 1
                    type: string
                    description: A Pool of the namespace, whose slots it holds.
                  poolSlots:
                    minimum: 1
                    type: integer
                    description: 'How many slots each instance holds. Default: 1.'
                  dependsOnPast:
                    type: boolean
                    description: Wait until the task has succeeded or been skipped in the DAG's previous run.
                  waitForDownstream:
                    type: boolean
                    description: The same, and for the tasks right after it too.
                  sla:
                    pattern: ^(([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d))+$
                    x-kubernetes-int-or-string: true
                    description: It is late unless it has ended this long after the run was due.
                  cache:
                    pattern: ^(([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d))+$
                    x-kubernetes-int-or-string: true
                    description: For this long, reuse its result whenever its code, image and inputs are the same.
                  reusePods:
                    type: boolean
                    description: 'Let one Pod serve many instances of the run, each in a fresh process. Default: false.'
                  queue:
                    type: string
                    description: The Pod's kubedag.io/queue label, and the chart's queue whose Pod options it takes.
                  xcomBackend:
                    type: string
                    description: A BaseXCom subclass that encodes the values, as module.Class.
                type: object
                description: Settings for each task that does not give its own.
              callbacks:
                description: 'Written by the compiler: the DAG''s callbacks, which run in a Pod when a run ends or is late.'
                items:
                  enum:
                  - success
                  - failure
                  - sla
                  - deadline
                  type: string
                type: array
              groups:
                description: Sets of tasks that are ordered or mapped together.
                items:
                  properties:
                    expand:
                      description: 'Run once per item, with the item as this argument. Each value is a list, {fromTask: id},
                        {fromParam: name}, {fromItem: name}, {zip: [...]} or {concat: [...]}. Several arguments give every
                        combination; the alphabetically last one varies fastest.'
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    expandKwargs:
                      description: Like one value of expand, with each item a set of arguments.
                      x-kubernetes-preserve-unknown-fields: true
                    doc:
                      type: string
                      description: More about it, in Markdown, which the UI shows.
                    sameDocAs:
                      maxLength: 250
                      minLength: 1
                      type: string
                      description: 'Instead of doc: the task or group whose doc also holds for it.'
                    id:
                      description: Unique among the DAG's tasks and groups.
                      maxLength: 250
                      minLength: 1
                      type: string
                    description:
                      type: string
                      description: What it is for, for people.
                    group:
                      maxLength: 250
                      minLength: 1
                      type: string
                      description: The group that this one is in.
                    after:
                      description: Tasks or groups that the group's first tasks wait for.
                      items:
                        maxLength: 250
                        minLength: 1
                        type: string
                      type: array
                  required:
                  - id
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - id
                x-kubernetes-list-type: map
              tasks:
                description: The steps. Without code, each has one of python, callable, bash, sql, operator, container, empty.
                items:
                  properties:
                    image:
                      minLength: 1
                      type: string
                      description: 'An image with kubedag in it. Default: the runner image.'
                    resources:
                      properties:
                        requests:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: 'What the task needs, such as cpu: 500m.'
                          type: object
                        limits:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: 'What it may not exceed, such as memory: 2Gi.'
                          type: object
                      type: object
                      description: CPU, memory and devices of the task's container.
                    env:
                      description: Environment variables, added to those of the defaults.
                      items:
                        properties:
                          name:
                            description: The variable's name.
                            minLength: 1
                            type: string
                          value:
                            type: string
                            description: Its value, as text. $(NAME) is not expanded.
                          valueFrom:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            description: A Secret, ConfigMap or field to read, as in a Pod.
                        required: *id001
                        type: object
                      type: array
                    serviceAccountName:
                      type: string
                      description: Run as this ServiceAccount, with its API token mounted. By default a task has no API token.
                    imagePullSecrets:
                      description: Secrets for pulling the image.
                      items:
                        properties:
                          name:
                            description: A Secret in the DAG's namespace.
                            type: string
                        required: *id002
                        type: object
                      type: array
                    podTemplate:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      description: Pod metadata and spec to merge in. Lists of named things merge by name, and the task's
                        container is named task.
                    retries:
                      minimum: 0
                      type: integer
                      description: 'Further tries after a failure. Default: 0.'
                    retryDelay:
                      pattern: ^(([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d))+$
                      x-kubernetes-int-or-string: true
                      description: 'The pause before a retry. Default: 5m.'
                    retryBackoff:
                      minimum: 1
                      type: number
                      description: Multiply the pause by this after each try.
                    maxRetryDelay:
                      pattern: ^(([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d))+$
                      x-kubernetes-int-or-string: true
                      description: 'The longest pause that backoff reaches. Default: 1d.'
                    retryMemory:
                      properties:
                        max:
                          description: The most that the request and the limit are raised to, such as 8Gi.
                          x-kubernetes-int-or-string: true
                        factor:
                          description: 'What each retry multiplies them by. Default: 2.'
                          maximum: 100
                          minimum: 1
                          type: number
                      required: *id003
                      type: object
                      description: Give each retry more memory than the try before.
                    disruptionRetries:
                      minimum: 0
                      type: integer
                      description: 'Further attempts after the Pod is evicted, deleted or lost, which use none of retries.
                        Set 0 for a task that must never start twice. Default: 3.'
                    timeout:
                      pattern: ^(([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d))+$
                      x-kubernetes-int-or-string: true
                      description: Fail a try that runs longer than this.
                    priority:
                      type: integer
                      description: 'Higher ones start first, within a run and a pool. Default: 1.'
                    maxActive:
                      minimum: 1
                      type: integer
                      description: The most instances of the task that a run runs at once.
                    maxActiveAcrossRuns:
                      minimum: 1
                      type: integer
                      description: The same, over all of the DAG's runs.
                    pool:
                      minLength: 1
                      type: string
                      description: A Pool of the namespace, whose slots it holds.
                    poolSlots:
                      minimum: 1
                      type: integer
                      description: 'How many slots each instance holds. Default: 1.'
                    dependsOnPast:
                      type: boolean
                      description: Wait until the task has succeeded or been skipped in the DAG's previous run.
                    waitForDownstream:
                      type: boolean
                      description: The same, and for the tasks right after it too.
                    sla:
                      pattern: ^(([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d))+$
                      x-kubernetes-int-or-string: true
                      description: It is late unless it has ended this long after the run was due.
                    cache:
                      pattern: ^(([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d))+$
                      x-kubernetes-int-or-string: true
                      description: For this long, reuse its result whenever its code, image and inputs are the same.
                    reusePods:
                      type: boolean
                      description: 'Let one Pod serve many instances of the run, each in a fresh process. Default: false.'
                    queue:
                      type: string
                      description: The Pod's kubedag.io/queue label, and the chart's queue whose Pod options it takes.
                    xcomBackend:
                      type: string
                      description: A BaseXCom subclass that encodes the values, as module.Class.
                    expand:
                      description: 'Run once per item, with the item as this argument. Each value is a list, {fromTask: id},
                        {fromParam: name}, {fromItem: name}, {zip: [...]} or {concat: [...]}. Several arguments give every
                        combination; the alphabetically last one varies fastest.'
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    expandKwargs:
                      description: Like one value of expand, with each item a set of arguments.
                      x-kubernetes-preserve-unknown-fields: true
                    doc:
                      type: string
                      description: More about it, in Markdown, which the UI shows.
                    sameDocAs:
                      maxLength: 250
                      minLength: 1
                      type: string
                      description: 'Instead of doc: the task or group whose doc also holds for it.'
                    id:
                      description: 'Unique among the DAG''s tasks and groups: letters, digits, dots, dashes, underscores.'
                      maxLength: 250
                      minLength: 1
                      type: string
                    description:
                      type: string
                      description: What it does, for people.
                    python:
                      type: string
                      description: Python source. The last function that it defines is called.
                    callable:
                      type: string
                      description: A function in the image, as module:name.
                    bash:
                      type: string
                      description: A Bash script, as a Jinja template. Args are its environment; its last line is its value.
                    sql:
                      properties:
                        connection:
                          description: The id of the connection, as in AIRFLOW_CONN_<ID>.
                          type: string
                        query:
                          description: The statement, as a Jinja template. The task's args are its bound parameters.
                          type: string
                      required:
                      - connection
                      - query
                      type: object
                      description: A SQL statement. The rows are the task's value.
                    operator:
                      type: string
                      description: An operator class in the image, as module:Name, built from args.
                    container:
                      properties:
                        image:
                          description: Any image. This and the other text here are Jinja templates.
                          minLength: 1
                          type: string
                        command:
                          description: Replaces the image's entrypoint. $(NAME) is one of the task's args.
                          items:
                            type: string
                          type: array
                        args:
                          description: Replaces the image's command. $(NAME) is one of the task's args.
                          items:
                            type: string
                          type: array
                        workingDir:
                          type: string
                          description: 'Where it starts. Default: the image''s.'
                        xcom:
                          description: The JSON that it writes to /airflow/xcom/return.json is the task's value.
                          type: boolean
                        skipOn:
                          description: Exit codes that skip the task instead of failing it.
                          items:
                            type: integer
                          type: array
                      required:
                      - image
                      type: object
                      description: A program in any image. Args are its environment.
                    empty:
                      description: Do nothing, and start no Pod.
                      type: boolean
                    args:
                      description: 'Arguments by name. Text is a Jinja template. At any depth, {fromTask: id} is an upstream
                        value (with path: [key, ...] a part of it, and with flatten: true a mapped task''s lists joined),
                        {fromParam: name} a param, {fromItem: name} the item of a mapped group, and {literal: x} is x untouched.'
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    multipleOutputs:
                      description: Also store each key of the returned dict as an XCom.
                      type: boolean
                    branch:
                      description: The value names the next tasks to run. The others are skipped.
                      type: boolean
                    shortCircuit:
                      description: A false value skips everything downstream.
                      type: boolean
                    sensor:
                      properties:
                        interval:
                          description: 'The pause between two checks. Default: 60s.'
                          pattern: ^(([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d))+$
                          x-kubernetes-int-or-string: true
                        timeout:
                          description: 'When to give up. Default: 7d.'
                          pattern: ^(([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d))+$
                          x-kubernetes-int-or-string: true
                        mode:
                          description: 'reschedule frees the Pod between checks. Default: poke.'
                          enum:
                          - poke
                          - reschedule
                          type: string
                        softFail:
                          description: Skip instead of failing on timeout.
                          type: boolean
                      type: object
                      description: Repeat until the function is true or the script exits 0.
                    after:
                      description: Tasks or groups to wait for, besides those whose values it takes.
                      items:
                        maxLength: 250
                        minLength: 1
                        type: string
                      type: array
                    edgeLabels:
                      additionalProperties:
                        type: string
                      description: Text to show on the edge from each upstream task.
                      type: object
                    inputs:
                      additionalProperties:
                        items:
                          type: string
                        type: array
                      description: 'Written by the compiler: the arguments that take each upstream task''s values, as ARG[=KEY].'
                      type: object
                    triggerRule:
                      enum:
                      - all_success
                      - all_failed
                      - all_done
                      - all_done_min_one_success
                      - all_done_setup_success
                      - all_skipped
                      - one_success
                      - one_failed
                      - one_done
                      - none_failed
                      - none_failed_min_one_success
                      - none_skipped
                      - always
                      type: string
                      description: 'Which upstream outcomes let it run. Default: all_success.'
                    group:
                      maxLength: 250
                      minLength: 1
                      type: string
                      description: The group that it is in.
                    role:
                      enum:
                      - setup
                      - teardown
                      type: string
                      description: A teardown runs once the work is done, if its setup succeeded, and cannot fail the run.
                    failsRun:
                      description: 'For a teardown: its failure fails the run after all.'
                      type: boolean
                    startDate:
                      type: string
                      description: Leave it out of runs with an earlier logical date.
                    endDate:
                      type: string
                      description: Leave it out of runs with a later logical date.
                    outlets:
                      description: Assets that each success of it updates, by URI or name.
                      items:
                        type: string
                      type: array
                    inlets:
                      description: Assets or aliases that it reads, for lineage. It does not wait for them.
                      items:
                        type: string
                      type: array
                    reads:
                      description: Datasets that it reads and that are not assets, for lineage.
                      items:
                        properties:
                          name:
                            description: Its name in the namespace. With no namespace, a file's URL or path.
                            minLength: 1
                            type: string
                          namespace:
                            type: string
                            description: 'Where it is, as OpenLineage names that: postgres://db:5432.'
                        required: &id004
                        - name
                        type: object
                      type: array
                    writes:
                      description: Datasets that it writes, for lineage. They start no run.
                      items:
                        properties:
                          name:
                            description: Its name in the namespace. With no namespace, a file's URL or path.
                            minLength: 1
                            type: string
                          namespace:
                            type: string
                            description: 'Where it is, as OpenLineage names that: postgres://db:5432.'
                        required: *id004
                        type: object
                      type: array
                    callbacks:
                      description: 'Written by the compiler: callbacks to run in a new Pod when the task''s own has died.'
                      items:
                        enum:
                        - failure
                        - retry
                        type: string
                      type: array
                  required:
                  - id
                  type: object
                maxItems: 10000
                type: array
                x-kubernetes-list-map-keys:
                - id
                x-kubernetes-list-type: map
              code:
                properties:
                  file:
                    description: The Python file that defines the DAG, relative to the project's root.
                    type: string
                  dags:
                    type: string
                    description: Airflow's DAGs folder. Its parent is AIRFLOW_HOME, with plugins, include and config.
                  paths:
                    description: More folders to import from, relative to the project's root.
                    items:
                      type: string
                    type: array
                  sources:
                    additionalProperties:
                      type: string
                    description: The text of that file and those it needs, by relative path.
                    type: object
                  bundle:
                    pattern: ^[0-9a-f]{64}$
                    type: string
                    description: The SHA-256 of a zip file in the bucket, with more of the files.
                  folder:
                    type: string
                    description: 'Instead of sources: the folder in the image that holds the files.'
                required:
                - file
                type: object
                description: 'Written by the compiler: the Python that the tasks come from.'
            required:
            - tasks
            type: object
            description: The tasks and how to run them.
          status:
            properties:
              conditions:
                description: 'Ready: the DAG is valid and can run. Scheduled: its schedule is being followed.'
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
              tasks:
                type: integer
                description: How many tasks it has.
              schedule:
                type: string
                description: What starts its runs, in a few words.
              paused:
                description: Whether its schedule is stopped.
                type: boolean
              nextRun:
                type: string
                description: When the next tick is due.
              lastRun:
                type: string
                description: The DAGRun that ended last.
              lastResult:
                enum:
                - Succeeded
                - Failed
                type: string
                description: How that one ended.
            type: object
            description: Whether the DAG can run.
