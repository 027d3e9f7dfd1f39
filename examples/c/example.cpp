// Wraps a handle in a class, and uses one on each of several threads. It checks each result.

#include <future>
#include <gfxisa.h>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

using Code = std::vector<uint8_t>;

class Isa {
public:
    explicit Isa(const std::string &target) { check(gfxisa_set_target(handle.get(), target.c_str(), 0)); }

    Code assemble(const std::string &source) {
        return fill<Code>([&](uint8_t *buffer, size_t capacity, size_t *needed) {
            return gfxisa_assemble(handle.get(), source.c_str(), buffer, capacity, needed);
        });
    }

    std::string disassemble(const Code &code) {
        auto text = fill<std::string>([&](char *buffer, size_t capacity, size_t *needed) {
            return gfxisa_disassemble(handle.get(), code.data(), code.size(), buffer, capacity, needed);
        });
        text.pop_back(); // The zero at its end.
        return text;
    }

    std::vector<std::string> operands(const Code &code) {
        const gfxisa_instruction *instruction;
        check(gfxisa_decode(handle.get(), code.data(), code.size(), &instruction));
        return {instruction->operands, instruction->operands + instruction->operand_count};
    }

private:
    std::unique_ptr<gfxisa_handle, decltype(&gfxisa_free)> handle{gfxisa_new(), gfxisa_free};

    void check(gfxisa_status status) {
        if (status != GFXISA_OK) throw std::runtime_error(gfxisa_error(handle.get()));
    }

    // Asks for the size, then for the result.
    template <class Buffer, class Call> Buffer fill(Call call) {
        size_t needed;
        if (auto status = call(nullptr, 0, &needed); status != GFXISA_ERROR_BUFFER) check(status);
        Buffer buffer(needed, 0);
        check(call(buffer.data(), buffer.size(), &needed));
        return buffer;
    }
};

static void expect(bool holds, const std::string &what) {
    if (!holds) throw std::logic_error("wrong " + what);
}

// `opcode` is the byte of `s_mov_b32` that differs between generations.
static void exercise(std::string target, uint8_t opcode) {
    Isa isa(target);
    for (uint8_t number = 0; number <= 64; number++) {
        const auto value = std::to_string(number);
        const auto code = isa.assemble("s_mov_b32 s5, " + value);
        expect(code == Code{uint8_t(0x80 + number), opcode, 0x85, 0xbe}, "code on " + target);
        expect(isa.operands(code) == std::vector<std::string>{"s5", value}, "operands on " + target);
        expect(isa.assemble(isa.disassemble(code)) == code, "listing on " + target);
    }
}

int main() {
    std::vector<std::future<void>> threads;
    for (auto [target, opcode] : {std::pair{"Tahiti", 3}, {"gfx900", 0}, {"rdna2", 3}, {"gfx1201", 0}}) {
        threads.push_back(std::async(std::launch::async, exercise, target, opcode));
    }
    for (auto &thread : threads) thread.get();

    try {
        Isa("gfx9000");
        expect(false, "target");
    } catch (const std::runtime_error &error) {
        std::cout << error.what() << "\nok\n";
    }
}
