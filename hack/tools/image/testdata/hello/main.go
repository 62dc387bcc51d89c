// Command hello stands in for the scheduler, whose static build takes minutes.
package main

func main() { println("hello") }
