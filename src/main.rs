fn main() {
    hidden_state::scratch::main();
}
