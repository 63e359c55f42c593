-- The world is a Lua table and the frame loop is Lua, so no call crosses to Rust.
local guards = ...
local positions, patrols = {}, {}
local yield = coroutine.yield

local function step_towards(guard, goal)
  local position = positions[guard]
  if position == goal then return true end
  positions[guard] = position + (position < goal and 1 or -1)
  return false
end

local function walk_to(guard, goal)
  while not step_towards(guard, goal) do yield() end
end

for guard = 1, guards do
  positions[guard] = 0
  patrols[guard] = coroutine.wrap(function()
    local reach = 20 + (guard - 1) % 16
    while true do
      walk_to(guard, -reach)
      walk_to(guard, reach)
    end
  end)
end

local function frame()
  for guard = 1, guards do patrols[guard]() end
end

return frame, positions
