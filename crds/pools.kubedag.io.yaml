# Generated from controller/kubedag_controller/resources by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pools.kubedag.io
spec:
  group: kubedag.io
  scope: Namespaced
  names:
    kind: Pool
    plural: pools
    singular: pool
    categories:
    - kubedag
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Slots
      type: integer
      jsonPath: .spec.slots
    - name: Used
      type: integer
      jsonPath: .status.used
    - name: Waiting
      type: integer
      jsonPath: .status.waiting
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .spec.description
    schema:
      openAPIV3Schema:
        description: Slots that the tasks of a namespace share. A task's pool my_pool is the Pool named my-pool.
        type: object
        required:
        - spec
        properties:
          spec:
            properties:
              slots:
                description: How many slots its tasks may hold at once. 0 holds them all back.
                minimum: 0
                type: integer
              description:
                type: string
                description: What it protects, for people.
            required:
            - slots
            type: object
            description: Its size.
          status:
            properties:
              used:
                description: The slots that are held now.
                type: integer
              waiting:
                description: How many instances wait for slots.
                type: integer
            type: object
            description: Its use.
