# List, map, reduce. With the @once schedule, applying this file is all it takes to run it.
apiVersion: kubedag.io/v1alpha1
kind: DAG
metadata:
  name: hello
spec:
  schedule: "@once"
  tasks:
    - id: numbers
      python: |
        def numbers():
            return [1, 2, 3, 4]
    - id: square
      expand:
        number: {fromTask: numbers}
      python: |
        def square(number):
            return number * number
    - id: total
      args:
        squares: {fromTask: square}
      python: |
        def total(squares):
            return sum(squares)
