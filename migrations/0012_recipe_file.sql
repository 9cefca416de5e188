-- Where the recipe lies in the repository. NULL stands for .heddle.yml, and in a build for the project's.
ALTER TABLE projects ADD COLUMN recipe_file TEXT;
ALTER TABLE builds ADD COLUMN requested_recipe_file TEXT;
